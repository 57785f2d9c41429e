// Runs the shop together with eight clients that keep their connections. The 2,000th request is bad.
'use strict';
const http = require('http');
require('./shop.js');

const agent = new http.Agent({ keepAlive: true });
let sent = 0;

function ask() {
  sent++;
  const path = sent === 2000 ? '/quote?plan=gold&seats=9' : '/quote?plan=pro&seats=' + (1 + (sent % 6));
  http.get({ host: '127.0.0.1', port: Number(process.argv[2]), path, agent }, answer => answer.resume().on('end', ask));
}
for (let client = 0; client < 8; client++) {
  setTimeout(ask, 50);
}
