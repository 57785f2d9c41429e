// A service on Express, which does not catch what an async handler throws.
'use strict';
const express = require('express');
const http = require('http');

const port = Number(process.argv[2]);
const PLANS = { basic: { cents: 500 }, pro: { cents: 2000 } };

function price(plan, seats) {
  return PLANS[plan].cents * seats; // price throws
}

// While it waits, the service reads another request and an answer. So the last input is never the one to blame.
function checkStock() {
  return new Promise(resolve => {
    http.get({ host: '127.0.0.1', port, path: '/stock' }, answer => answer.resume().on('end', resolve));
  });
}

async function quote(plan, seats) {
  if (seats > 5) {
    await checkStock();
  }
  return price(plan, seats);
}

const app = express();
app.get('/stock', (request, response) => response.send('plenty'));
app.get('/quote', async (request, response) => {
  const cents = await quote(request.query.plan, Number(request.query.seats));
  response.json({ cents });
});
app.listen(port, '127.0.0.1');
