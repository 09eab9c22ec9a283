#!/usr/bin/env node
import { main } from "../check-project-state.ts";

void main();
