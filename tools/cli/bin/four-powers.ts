#!/usr/bin/env node
// Clients call the hook many times in a session, so it does without the command line's parser.
const program = process.argv[2] === "hook" ? import("../hook.ts") : import("../four-powers.ts");

void program.then(({ main }) => main());
