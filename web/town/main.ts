import { Abilities, connect, type TransportName } from '@throng/client';
import { find } from '../dom.ts';
import { Camera } from './camera.ts';
import { Controls } from './controls.ts';
import { drawCrowd } from './crowd.ts';
import { Effects } from './effects.ts';
import type { Game } from './game.ts';
import { drawGround } from './ground.ts';
import { byRate, say, seams, showHud } from './hud.ts';
import { drawRings, drawSeams, refreshSurvey } from './overlay.ts';
import { step, type TownClient, weapons } from './town.ts';

const query = new URLSearchParams(location.search);
// A fragment is sent to no server, and so is in no log.
const token = new URLSearchParams(location.hash.slice(1)).get('token') ?? undefined;
const canvas = find('world', HTMLCanvasElement);
const name = find('name', HTMLInputElement);
const camera = new Camera();
const controls = new Controls(canvas, camera);
let visit: { client: TownClient; abilities: Abilities<Game>; effects: Effects } | undefined;

function frame(now: number): void {
  requestAnimationFrame(frame);
  if (visit) {
    controls.apply(visit.client, visit.abilities);
    visit.client.update(now);
  }
  const { g } = camera.begin(canvas, visit?.client.avatar?.pose.position);
  drawGround(g, camera);
  if (!visit) return;
  const { client, abilities, effects } = visit;
  if (byRate.checked || seams.checked) refreshSurvey(camera, abilities.template(weapons.shot)?.range ?? 0);
  if (seams.checked) drawSeams(g, camera);
  drawCrowd(g, camera, client, byRate.checked);
  effects.draw(g, camera);
  if (byRate.checked) drawRings(g, camera);
  showHud(client);
  if (client.state === 'reconnecting') say('The connection is lost. Reconnecting…');
  if (client.state === 'connected')
    say(client.avatar?.kind === 'Player' && client.avatar.fields.Dead ? 'You have fallen. Back in a moment…' : '');
}

/** Plays until the session is over, and throws why, unless the page itself ended it. */
async function play(): Promise<void> {
  const transport = (query.get('transport') ?? undefined) as TransportName | undefined;
  const client = await connect<Game>(location.origin, { name: name.value, token, transport });
  const abilities = new Abilities(client);
  client.predict(['Dead'], step);
  visit = { client, abilities, effects: new Effects(client, abilities) };
  // For trying the client in the browser's console.
  Object.assign(globalThis, { throng: { client, abilities, camera } });
  await new Promise<void>((resolve, reject) => client.on('close', (error) => (error ? reject(error) : resolve())));
}

name.value = query.get('name') ?? `Traveller ${Math.floor(100 + Math.random() * 900)}`;
find('rename', HTMLFormElement).addEventListener('submit', (event) => {
  event.preventDefault();
  name.blur();
  visit?.client.close();
});
// The ground covers it all, and an opaque canvas is cheaper to show.
canvas.getContext('2d', { alpha: false });
requestAnimationFrame(frame);
for (let again = true; again; ) {
  const wait = await play().then(
    () => 100,
    (error: unknown) => {
      // Two pages with one account would replace each other for ever.
      again = !token;
      say(`Not connected: ${error instanceof Error ? error.message : String(error)}.${again ? ' Trying again…' : ''}`);
      return 1500;
    },
  );
  await new Promise((resolve) => setTimeout(resolve, wait));
}
