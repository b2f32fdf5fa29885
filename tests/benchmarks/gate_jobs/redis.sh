#!/bin/bash
# Serves one fixed stream of commands on a socket in the current directory, and shuts down.
commands() {
  for ((i = 0; i < 4000; i++)); do
    echo "SET key:$i value-of-the-key-that-is-too-long-to-be-embedded-$i"
    echo "HSET hash:$((i % 5)) field:$i $i"
    echo "ZADD scores $((i * 7919 % 5003)) player:$i"
    echo "RPUSH list:$((i % 20)) item:$i"
    echo "SADD set:$((i % 3)) member:$i"
    ((i % 4)) || echo "DEL key:$((i / 2))"
    ((i % 200)) || echo "SORT list:0 ALPHA"
  done
}
[ -e commands ] || commands >commands
rm -f redis.sock
(
  until [ -S redis.sock ]; do sleep 0.05; done
  redis-cli -s redis.sock --pipe <commands && redis-cli -s redis.sock shutdown nosave
) >/dev/null &
exec "$@" --port 0 --unixsocket redis.sock --save ''
