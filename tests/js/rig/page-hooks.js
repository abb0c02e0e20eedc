// What a new conversation is given at its start and with its first prompt: by the real hooks, and as the page has it.
import { randomUUID } from "node:crypto";
import { settled } from "./page-hands.js";

export function hooksGive(product, project, prompt) {
  const session_id = randomUUID();
  return [{ hook_event_name: "SessionStart", source: "startup" }, { hook_event_name: "UserPromptSubmit", prompt }].map((event) => {
    const input = JSON.stringify({ session_id, cwd: product.folder, ...event });
    // A hook gives up on a machine that is too busy. It notes nothing then, so it can be asked again.
    let stdout = "";
    for (let tries = 0; tries < 5 && !stdout; tries += 1) ({ stdout } = product.attempt(["--scope", project, "context", "--hook"], { input }));
    return (stdout.startsWith("{") ? JSON.parse(stdout).hookSpecificOutput.additionalContext : stdout).trim();
  });
}

export async function pageTells(page, project, prompt) {
  await page.getByRole("link", { name: "Assistant" }).click();
  await page.locator("#ask").getByLabel("Project").selectOption(project);
  await page.getByLabel("Prompt").fill(prompt);
  await page.getByLabel("Prompt").press("Enter");
  await page.locator("#told-prompt").waitFor();
  await settled(page);
  return (await page.locator("#told pre").allTextContents()).map((text) => text.trim()).reverse();
}
