const [bug, request] = process.argv.slice(2);
setImmediate(() => {
  if (bug === '1') throw new Error(`request ${request}`);
  console.log(bug.session[request]);
});
