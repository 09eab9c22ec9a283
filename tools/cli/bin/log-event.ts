#!/usr/bin/env node
import { main } from "../log-event.ts";

void main();
