# shellcheck shell=bash
cat >pages.erl <<'END'
-module(pages).
-export([start/1]).

start([Port]) ->
    ets:new(hits, [named_table, public]),
    Options = [binary, {ip, loopback}, {packet, http_bin}, {active, false}, {backlog, 64}],
    {ok, Listener} = gen_tcp:listen(list_to_integer(Port), Options),
    accept(Listener).

accept(Listener) ->
    {ok, Socket} = gen_tcp:accept(Listener),
    spawn(fun() -> serve(Socket, none) end),
    accept(Listener).

serve(Socket, Path) ->
    case gen_tcp:recv(Socket, 0) of
        {ok, {http_request, 'GET', {abs_path, Asked}, _}} ->
            serve(Socket, Asked);
        {ok, http_eoh} ->
            ets:update_counter(hits, Path, 1, {Path, 0}),
            {ok, Page} = file:read_file(<<"site", Path/binary>>),
            gen_tcp:send(Socket, ["HTTP/1.0 200 OK\r\n\r\n", Page]),
            gen_tcp:close(Socket);
        {ok, _Header} ->
            serve(Socket, Path);
        {error, _} ->
            gen_tcp:close(Socket)
    end.
END
erlc pages.erl
# A distributed node on a fixed port needs no epmd.
exec erl -noinput -name pages@127.0.0.1 -start_epmd false -erl_epmd_port "$2" \
    -kernel inet_dist_use_interface '{127,0,0,1}' -run pages start "$1"
