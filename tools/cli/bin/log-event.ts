#!/usr/bin/env node
import { launch } from "../launch.ts";

launch("log-event", true);
