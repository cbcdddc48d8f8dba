// Drives an engine with Sabaki's own GTP client, and prints what it saw as JSON.
const { Controller, ControllerStateTracker, Command } = require("@sabaki/gtp");

async function main([program, ...words]) {
  const controller = new Controller(program, words);
  const tracker = new ControllerStateTracker(controller);
  const send = (text, listener) => controller.sendCommand(Command.fromString(text), listener);
  const play = (side, vertex) => ({ name: "play", args: [side, vertex] });
  controller.start();
  const history = [{ name: "set_free_handicap", args: ["C3", "G7"] }, play("W", "E5")];
  await tracker.sync({ boardsize: [9, 9], komi: 0.5, history: [...history, play("B", "E3")] });
  await tracker.sync({ history }); // by `undo`

  const infos = [];
  let stopped = null;
  await send("lz-analyze B 5", ({ line }) => {
    if (line.startsWith("info")) infos.push(line);
    if (infos.length === 2) stopped ??= send("7 protocol_version");
  });
  const answers = [await stopped, await send("lz-genmove_analyze B 5"), await send("play W E5")];
  console.log(JSON.stringify({ infos, answers, board: (await send("showboard")).content }));
  await controller.stop();
}

main(process.argv.slice(2));
