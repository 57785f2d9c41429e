# shellcheck shell=bash
cat >config.ru <<'END'
run(lambda do |request|
  page = File.readlines("site#{request['PATH_INFO']}").map(&:chomp).join("\n") + "\n"
  [200, { 'Content-Length' => page.bytesize.to_s }, [page]]
end)
END
exec puma --bind "tcp://127.0.0.1:$1" --workers 2 --threads 2:4 --environment production
