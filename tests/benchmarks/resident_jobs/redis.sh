# Fills a server, which may have a library preloaded: redis.sh [LIBRARY]
set -e
LD_PRELOAD="$LD_PRELOAD $1" redis-server --port 0 --unixsocket redis.sock --save "" >/dev/null &
until [ -S redis.sock ]; do sleep 0.05; done
redis-benchmark -s redis.sock -n 300000 -r 1000000000 -d 400 -P 16 -t set -q >/dev/null
redis-cli -s redis.sock shutdown
wait
