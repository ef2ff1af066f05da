#!/bin/sh
# What `make demo` runs: the daemon and simulated dancers, until Ctrl-C.
# DEMO_OSC_IN, DEMO_HTTP and DEMO_OSC_OUT move its ports, and take what --osc-in, --http and --osc-out take.
set -eu
[ $# -eq 2 ] || { echo "usage: $0 BINARY STATE_DIR" >&2; exit 2; }
motiond=$1
examples=$(dirname "$0")
osc_in=${DEMO_OSC_IN:-8000}
http=${DEMO_HTTP:-8901}
osc_out=${DEMO_OSC_OUT:-127.0.0.1:9000}

started=
trap 'kill $started 2>/dev/null || :; wait' EXIT
trap 'exit 0' INT TERM HUP

"$motiond" -c "$examples/demo.conf" --state-dir "$2" --www "$examples/browser" \
    --osc-in "$osc_in" --http "$http" --osc-out "$osc_out" &
daemon=$!
started=$daemon

# If the ports are taken, perhaps by a daemon in the middle of a show, no dancer must be sent there.
sleep 1
kill -0 $daemon 2>/dev/null || exit 1

dance() {
    "$motiond" simulate --to "udp://127.0.0.1:${osc_in##*:}" "$@" >/dev/null 2>&1 &
    started="$started $!"
}
dance --dialect comote-v3 --seed 1
dance --dialect riot-v2-bitalino --rate 200 --seed 2
dance --dialect v3 --body

pages=http://localhost:${http##*:}
cat <<END

  Dashboard   $pages/
  Strokes     $pages/www/strokes.html
  Skeleton    $pages/www/skeleton.html   (it calibrates, and dances after 14 s)
  Sound       pd $examples/pd/play.pd   (OSC goes to $osc_out)

  comote/0 and riot/0 are held in the hand; sim/0 to sim/4 are worn by rig/dancer. Ctrl-C ends the demo.

END
wait $daemon
