// The form for a new game. What was chosen in it stays, and a typed komi stays with its handicap.

import { $, RULE_NAMES, setOptions } from "./page.js";
import { saved } from "./session.js";

const SIZES = [9, 13, 19];
const HANDICAPS = [0, 2, 3, 4, 5, 6, 7, 8, 9];
const KOMIS = { japanese: 6.5, korean: 6.5, "new-zealand": 7, ing: 8 };
const [USUAL_KOMI, HANDICAP_KOMI, USUAL_LEVEL] = [7.5, 0.5, 5];

// Returns a function that reads the settings.
export function startSetup(players, server) {
  const fields = $("new-game").elements;
  const chosen = saved.read("setup") ?? {};

  function fit() {
    setOptions(fields.player, players.map(({ name }) => [name, name]), chosen.player);
    const player = players.find(({ name }) => name === fields.player.value);
    const notes = { 1: " (weakest)", [server.levels]: " (strongest)" };
    const levels = Array.from({ length: server.levels }, (_, n) => [n + 1, `Level ${n + 1}${notes[n + 1] ?? ""}`]);
    const options = [...(player.bundled ? [] : [["", "Its own"]]), ...(player.can_search ? levels : [])];
    setOptions(fields.level, options, chosen.level || (player.bundled ? USUAL_LEVEL : ""));
    fields.level.disabled = !player.can_search;
    setOptions(fields.size, (player.size ? [player.size] : SIZES).map((n) => [n, `${n}×${n}`]), chosen.size ?? 19);
    for (const name of ["color", "handicap", "rules"]) if (name in chosen) fields[name].value = chosen[name];
    const komi = fields.handicap.value === "0" ? (KOMIS[fields.rules.value] ?? USUAL_KOMI) : HANDICAP_KOMI;
    const isTyped = chosen.komi && [null, fields.handicap.value].includes(chosen.komiHandicap);
    fields.komi.value = isTyped ? chosen.komi : komi;
    const rank = player.ranks?.[fields.level.value - 1];
    const only = player.size && `It plays only on ${player.size}×${player.size}.`;
    const strength = rank && `Level ${fields.level.value} is very roughly ${rank} on 19×19.`;
    $("opponent").textContent = [player.about, only, strength].filter(Boolean).join(" ");
  }

  $("new-game").oninput = ({ target }) => {
    chosen[target.name] = target.value;
    if (target === fields.komi) chosen.komiHandicap = null; // until a game is started with it
    saved.write({ setup: chosen });
    if (target !== fields.komi) fit();
  };
  setOptions(fields.handicap, HANDICAPS.map((n) => [n, n ? `${n} stones` : "None"]));
  setOptions(fields.rules, Object.entries(RULE_NAMES));
  fit();

  return () => {
    if (chosen.komiHandicap === null) chosen.komiHandicap = fields.handicap.value;
    saved.write({ setup: chosen });
    const [size, handicap, komi, level] = ["size", "handicap", "komi", "level"].map((name) => Number(fields[name].value));
    const [player, color, rules] = ["player", "color", "rules"].map((name) => fields[name].value);
    return { player, color, rules, size, handicap, komi, level: level || null };
  };
}
