#!/bin/sh
# longrein watchdog: reads "watch|end|forget GROUP" and "sweep MARK", and ends all at end of input.
# Its arguments are how each of the host's marks begins, and groups to watch from the start.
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
# A daemon has left its group and its parent, but has kept its environment. Linux can search that.
find_marked() {
  marked=
  files=$(command -p grep -lsF -e "$1" /proc/[0-9]*/environ)
  for file in $files; do
    process=${file%/environ}
    marked="$marked ${process#/proc/}"
    collect "${process#/proc/}"
  done
}
# shellcheck disable=SC2086 # one argument for each process and group
sweep() {
  doomed=
  find_marked "$1"
  [ -n "$marked" ] || return
  kill -s TERM -- $marked $doomed
  command -p sleep 1
  find_marked "$1"
  kill -s KILL -- $marked $doomed
}
host=$1
shift
groups=' '
for group; do
  groups="$groups-$group "
done
while read -r verb group; do
  case $verb$groups in
    watch*) groups="$groups-$group " ;;
    *" -$group "*) groups="${groups%%" -$group "*} ${groups#*" -$group "}" ;;
  esac
  case $verb in
    end) end "-$group" & ;;
    sweep) sweep "$group" & ;;
  esac
  # A shell remembers each job until it has reported its end.
  jobs
done
sweep "$host" &
# shellcheck disable=SC2086 # one argument for each group
[ "$groups" = ' ' ] || end $groups
