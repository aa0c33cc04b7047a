#!/bin/sh
# longrein watchdog: reads "watch|end|forget GROUP", and ends the watched groups at end of input.
# Its arguments are groups to watch from the start.
trap '' HUP INT QUIT TERM
# Programs such as timeout and setsid start groups of their own. Linux can list them.
collect() {
  doomed="$doomed -$1"
  for list in "/proc/$1"/task/*/children; do
    children=
    read -r children <"$list"
    for child in $children; do
      collect "$child"
    done
  done
}
# shellcheck disable=SC2086 # one argument for each group
end() {
  doomed=
  for leader; do
    collect "${leader#-}"
  done
  kill -s TERM -- $doomed
  command -p sleep 1
  kill -s KILL -- $doomed
}
groups=' '
for group; do
  groups="$groups-$group "
done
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
