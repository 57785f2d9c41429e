// Fails in the way that its argument names.
'use strict';

class PlanError extends Error {}

function rate(plan, { discount }, seats = 1, ...notes) {
  if (plan.name !== 'basic') {
    throw new PlanError('no plan ' + plan.name + '\n    at forged (/forged.js:1:1)'); // rate throws
  }
  return seats * discount;
}

function price(user) {
  try {
    return rate(user.plan, { discount: 0.5 }, 3, 'first', 10n);
  } catch (error) {
    throw new TypeError('cannot price user ' + user.id, { cause: error }); // price throws
  }
}

function bill(user) {
  try {
    return price(user); // bill calls
  } catch (error) {
    throw error;
  }
}

const bad = { id: 7, plan: { name: 'gøld€', tags: [1.5, 2], since: new Date(0) } };

async function later(user) {
  await new Promise(resolve => setTimeout(resolve, 1));
  return bill(user);
}

async function handle(user) {
  return 1 + await later(user); // handle awaits
}

function check(amount, label) {
  if (amount < 0) {
    throw new RangeError('negative'); // check throws
  }
  return amount;
}

function charge(amount) {
  return check(amount - 0.5, 'charge') + 1; // charge calls
}

const ways = {
  uncaught() {
    setTimeout(() => bill(bad), 1);
  },
  rejection() {
    handle(bad).catch(error => { throw error; });
  },
  async awaited() {
    await handle(bad);
  },
  string() {
    throw 'just words'; // string throws
  },
  reject() {
    Promise.reject(new RangeError('refused')); // reject rejects
  },
  handler() {
    process.on('uncaughtException', () => process.exit(3));
    setTimeout(() => bill(bad), 1);
  },
  rejectionHandler() {
    process.on('unhandledRejection', () => process.exit(3));
    handle(bad);
  },
  lateExit() {
    process.on('uncaughtException', () => setTimeout(() => process.exit(3), 1));
    setTimeout(() => bill(bad), 1);
  },
  abort() {
    setTimeout(() => bill(bad), 1);
  },
  worker() {
    new (require('worker_threads').Worker)(__filename, { argv: ['uncaught'] });
  },
  // The throw has happened so often that it is in optimised code, and inlined.
  optimised() {
    require('v8').setFlagsFromString('--allow-natives-syntax');
    const isOptimised = new Function('f', 'return (%GetOptimizationStatus(f) & 16) !== 0');
    for (let turn = 0; turn < 100000 || !isOptimised(charge); turn++) {
      try {
        charge(turn % 2000 === 0 || turn === 20 ? -1 : 1);
      } catch {
        // It is expected.
      }
    }
    charge(-41);
  },
  caught() {
    for (let turn = 0; turn < 3; turn++) {
      try {
        JSON.parse('{' + turn); // caught parses
      } catch {
        // It is expected.
      }
    }
    handle(bad).catch(() => {});
  },
  exit() {
    try {
      bill(bad);
    } catch {
      process.exit(1);
    }
  },
};
ways[process.argv[2]]();
