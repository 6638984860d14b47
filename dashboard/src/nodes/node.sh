# What a node runs: reins if it is there and speaks our version, else a loop that prints the
# kernel's files as `path:line`. Either ends when its output is closed. The braces make the shell
# read all of this before it runs any. The caller sets $version, $interval and $flags.
{
exec </dev/null
PATH=$PATH:$HOME/.cargo/bin:$HOME/.local/bin:/usr/local/bin:/opt/homebrew/bin:/usr/lib/wsl/lib
if command -v reins >/dev/null; then
  reins usage --stream="$version" --interval="$interval" $flags && exit
fi
if [ ! -r /proc/stat ]; then
  echo "this is not Linux, so reins must be installed there" >&2
  exit 1
fi
export LC_ALL=C
limit=; command -v timeout >/dev/null && limit="timeout -s KILL 5"

sample() {
  set --
  for card in /sys/class/drm/card[0-9]/device /sys/class/drm/card[0-9][0-9]/device; do
    [ -r "$card/vendor" ] || continue
    set -- "$@" "$card/vendor" "$card/device" "$card/power/runtime_status"
    state=; [ -r "$card/power/runtime_status" ] && read -r state <"$card/power/runtime_status"
    [ "$state" = suspended ] || set -- "$@" "$card/product_name" "$card/gpu_busy_percent" \
      "$card"/mem_info_vram_* "$card"/mem_info_gtt_* \
      "$card"/hwmon/*/temp1_input "$card"/hwmon/*/power1_average "$card"/hwmon/*/power1_input
  done
  grep -sHE '^(cpu|Mem|Swap|anon |total_rss )' /proc/stat /proc/meminfo \
    /sys/fs/cgroup/memory.stat /sys/fs/cgroup/memory/memory.stat
  grep -sH . /proc/loadavg /proc/uptime /proc/sys/kernel/hostname $thermometer \
    /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes "$@"
  if command -v nvidia-smi >/dev/null; then
    $limit nvidia-smi --format=csv,noheader,nounits \
      --query-gpu=utilization.gpu,memory.used,memory.total,temperature.gpu,power.draw,name |
      sed 's/^/nvidia-smi:/'
  fi
  echo "model:$model" && echo "end:"
}

thermometer=
for sensor in /sys/class/hwmon/*; do
  case $(cat "$sensor/name") in
    k10temp | zenpower | coretemp | cpu_thermal) thermometer=$sensor/temp1_input ;;
  esac
done 2>/dev/null
model=$(sed -n '/^model name/{s/^[^:]*: *//p;q;}' /proc/cpuinfo)

sample
sleep 0.2 2>/dev/null || sleep 1
while sample; do
  sleep "$interval" 2>/dev/null || sleep 1
done
exit
}
