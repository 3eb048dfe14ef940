// The packaged extension in real VS Code, with the real daemon. scripts/test-editor runs it.

import { after, before } from "node:test";

import { testContext } from "./context.js";
import { testReviews } from "./reviews.js";
import { Rig } from "./rig.js";
import { testSessions } from "./sessions.js";

const rig = new Rig();
before(() => rig.start());
after(() => rig.stop());
for (const define of [testReviews, testContext, testSessions]) define(rig);
