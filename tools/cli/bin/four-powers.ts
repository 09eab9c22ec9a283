#!/usr/bin/env node
void import("../four-powers.ts").then(({ main }) => main());
