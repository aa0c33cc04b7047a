#!/bin/sh
# longrein watchdog: reads "watch|end|forget GROUP", and ends the watched groups at end of input.
trap '' HUP INT QUIT TERM
end() {
  kill -s TERM -- "$@"
  command -p sleep 1
  kill -s KILL -- "$@"
}
groups=' '
while read -r verb group; do
  case $verb$groups in
    watch*) groups="$groups-$group " ;;
    *" -$group "*) groups="${groups%%" -$group "*} ${groups#*" -$group "}" ;;
  esac
  if [ "$verb" = end ]; then
    end "-$group" &
  fi
done
# shellcheck disable=SC2086 # one argument for each group
[ "$groups" = ' ' ] || end $groups
