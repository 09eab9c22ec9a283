#!/usr/bin/env node
import { main } from "../wait-run.ts";

void main();
