import { startAlerts } from "./alerts.js";
import { startCommands } from "./commands.js";
import { startComposer } from "./composer.js";
import { startDrafts } from "./drafts.js";
import { startKeys } from "./keys.js";
import { startLive } from "./live.js";
import { $, forgetOldDrafts } from "./page.js";
import { startPanes } from "./panes.js";
import { startTyping } from "./typing.js";

forgetOldDrafts();
// Those who may only read get no composer, and nobody waits for them.
if ($("#composer")) {
  startDrafts();
  startComposer();
  startAlerts();
}
startCommands();
startKeys();
startTyping();
startPanes();
startLive();
