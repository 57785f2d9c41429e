// Asks itself two things, and fails in the timer of the first request once the second has been read.
// With --expose-gc, the collector moves the error once before it is printed.
'use strict';
const http = require('http');

function lookUp(key) {
  if (global.gc) {
    global.gc({ type: 'minor' });
    process.on('exit', () => global.gc({ type: 'minor' }));
  }
  return JSON.parse(key);
}

const server = http.createServer((request, response) => {
  if (request.url === '/second') {
    timer.refresh();
    return;
  }
  timer = setTimeout(() => (server.isSecondRead ? response.end(lookUp(request.url)) : timer.refresh()), 5);
  ask('/second');
});
let timer;
server.on('request', request => (server.isSecondRead = request.url === '/second'));

function ask(path) {
  http.get({ host: '127.0.0.1', port: server.address().port, path, agent: false });
}
server.listen(0, '127.0.0.1', () => ask('/first'));
