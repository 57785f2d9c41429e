// Walks a call graph at random, and prints its own stack on the way: interpreted, then from baseline code, then optimised.
// Each call says in a comment whom it calls, and each function gets one less than its caller's depth.
'use strict';
const fs = require('fs');
const { Worker, isMainThread } = require('worker_threads');

Error.stackTraceLimit = 200;
let state = Number(process.argv[2]);
let printing = false;

function random() {
  state = (Math.imul(state, 1103515245) + 12345) & 0xfffffff;
  return state >> 12;
}

function print(depth) {
  if (printing) fs.writeSync(1, 'STACK ' + new Error().stack + '\n');
  return depth;
}

function choose(depth) {
  if (depth <= 0) {
    return print(depth - 1); // calls print
  }
  const way = random() % 6; // calls random
  if (way === 0) {
    return tiny(depth - 1) + 1; // calls tiny
  } else if (way === 1) {
    return new Box(depth - 1).content; // calls Box
  } else if (way === 2) {
    return mapping(depth - 1, 'extra', 2.5); // calls mapping
  } else if (way === 3) {
    return guarded(depth - 1) + 3; // calls guarded
  } else if (way === 4) {
    return choose(depth - 1) + 4; // calls choose
  }
  return shop.looping(depth - 1) + 5; // calls looping
}

function tiny(depth) {
  return tinier(depth - 1) + 1; // calls tinier
}

const tinier = depth => {
  return choose(depth - 1) + 2; // calls choose
};

function Box(depth) {
  this.content = choose(depth - 1); // calls choose
}

function mapping(depth) {
  return [depth - 1].map(mapped)[0]; // calls mapped
}

function mapped(depth) {
  return choose(depth - 1) + 0.5; // calls choose
}

function guarded(depth) {
  try {
    return choose(depth - 1); // calls choose
  } finally {
    state ^= /b+/.test('abba' + depth) ? 1 : 0;
  }
}

const shop = {
  looping(depth) {
    let sum = 0;
    for (let turn = 0; turn < 4; turn++) {
      sum += turn * depth;
    }
    return sum + choose(depth - 1); // calls choose
  },
};

function rounds(count, every) {
  for (let round = 1; round <= count; round++) {
    printing = round % every === 0;
    state ^= Math.tan(round / 4096) > 1 ? 1 : 0;
    choose(6); // calls choose
  }
}

function main() {
  require('v8').setFlagsFromString('--allow-natives-syntax');
  const isOptimised = new Function('f', 'return (%GetOptimizationStatus(f) & 16) !== 0');
  rounds(20, 1); // calls rounds
  rounds(400, 5); // calls rounds
  for (let tries = 0; tries < 20 || !isOptimised(choose); tries++) {
    rounds(1000, 500); // calls rounds
  }
  rounds(1000, 10); // calls rounds
}

if (isMainThread && process.argv[3] === 'worker') {
  new Worker(__filename, { argv: [process.argv[2]] });
} else {
  main(); // calls main
}
