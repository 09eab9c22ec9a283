#!/usr/bin/env node
import { launch } from "../launch.ts";

const command = process.argv[2];
// Clients call the hook many times in a session, so it is a bundle of its own, without the command line's parser.
launch(command === "hook" ? "hook" : "four-powers", ["hook", "status", "stats"].includes(command ?? ""));
