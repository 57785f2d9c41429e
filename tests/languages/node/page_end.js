// Dies of an error that lies at the end of a heap page, so that its call sites begin another. It needs
// --allow-natives-syntax, and learns each error's address from what V8 prints of it.
const fs = require('node:fs');

const PAGE = 1 << 18;
const ERROR_AND_SITES = 112;
const print = new Function('value', '%DebugPrint(value)');
const printed = Buffer.alloc(1 << 16);

function endsItsPage(error) {
  print(error);
  const text = printed.toString('latin1', 0, fs.readSync(reader, printed));
  return PAGE - (Number(text.match(/0x\w+/)[0]) % PAGE) < ERROR_AND_SITES;
}

function chargeFor(plan) {
  return function charge() {
    for (let round = 0; ; round++) {
      globalThis.padding = new Array(round % 97);
      const error = new RangeError(plan);
      if (endsItsPage(error)) {
        throw error;
      }
    }
  };
}

fs.closeSync(1);
fs.openSync(process.argv[2], 'w');
const reader = fs.openSync(process.argv[2], 'r');
setImmediate(chargeFor('gold'));
