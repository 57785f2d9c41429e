// GET /N answers with the SHA-256 of the first N squares, sorted as text. The hashing is done on libuv's threads.
const { subtle } = require("node:crypto").webcrypto;
const http = require("node:http");

http.createServer(async (request, response) => {
    const squares = Array.from({ length: Number(request.url.slice(1)) }, (_, number) => String(number * number));
    const digest = await subtle.digest("SHA-256", Buffer.from(squares.sort().join(",")));
    response.end(Buffer.from(digest).toString("hex"));
}).listen(Number(process.argv[2]), "127.0.0.1");

process.on("SIGTERM", () => process.exit(0));
