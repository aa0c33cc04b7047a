#!/bin/sh
# longrein watchdog: reads "watch|end|forget GROUP" and "sweep MARK", and ends all at end of input.
# Its arguments are how each of the host's marks begins, and groups to watch from the start.
trap '' HUP INT QUIT TERM
# Programs such as timeout and setsid start groups of their own. Linux can list them.
collect() {
  case "$doomed " in *" -$1 "*) return ;; esac
  doomed="$doomed -$1"
  for list in "/proc/$1"/task/*/children; do
    children=
    read -r children <"$list"
    for child in $children; do
      collect "$child"
    done
  done
}
# A daemon has left its group and its parent, but has kept its environment. Linux can search that.
# shellcheck disable=SC2086 # the fields of a process's status
collect_marked() {
  [ -n "$1" ] || return
  files=$(command -p grep -lsF -e "$1" /proc/[0-9]*/environ)
  for file in $files; do
    process=${file%/environ}
    collect "${process#/proc/}"
  done
  for file in $files; do
    process=${file%/environ}
    read -r status <"$process/stat" || continue
    set -- ${status##*) }
    case "$doomed " in *" -$3 "*) ;; *) doomed="$doomed ${process#/proc/}" ;; esac
  done
}
# end MARK GROUP...: each process gets one SIGTERM, since many skip their clean-up on a second.
# shellcheck disable=SC2086 # one argument for each process and group
end() {
  mark=$1 doomed=
  shift
  for leader; do
    collect "${leader#-}"
  done
  collect_marked "$mark"
  [ -n "$doomed" ] || return
  kill -s TERM -- $doomed
  command -p sleep 1
  collect_marked "$mark"
  kill -s KILL -- $doomed
}
# Groups that are being ended have their second first.
sweep() {
  doomed=
  collect_marked "$1"
  [ -n "$doomed" ] && command -p sleep 1 && end "$1"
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
    end) end '' "-$group" & ;;
    sweep) sweep "$group" & ;;
  esac
  # A shell remembers each job until it has reported its end.
  jobs
done
# shellcheck disable=SC2086 # one argument for each group
end "$host" $groups
