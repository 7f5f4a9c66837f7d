import { Abilities, connect, type TransportName } from '@throng/client';
import { find } from '../dom.ts';
import { Camera } from './camera.ts';
import { Chat } from './chat.ts';
import { Controls } from './controls.ts';
import { drawCrowd } from './crowd.ts';
import { Effects } from './effects.ts';
import type { Game } from './game.ts';
import { drawGround } from './ground.ts';
import { byRate, say, seams, showHud } from './hud.ts';
import { Naming } from './name.ts';
import { drawRings, drawSeams, refreshSurvey } from './overlay.ts';
import { PartyPanel } from './party.ts';
import { Scene } from './scene.ts';
import { Stall } from './stall.ts';
import { predict, reasonOf, weapons } from './town.ts';
import { offerUse } from './use.ts';

const query = new URLSearchParams(location.search);
// A fragment is sent to no server, and so is in no log.
const token = new URLSearchParams(location.hash.slice(1)).get('token') ?? undefined;
const canvas = find('world', HTMLCanvasElement);
const camera = new Camera();
const controls = new Controls(canvas, camera);
const chat = new Chat();
const party = new PartyPanel(() => visit?.scene);
const naming = new Naming(query.get('name') ?? `Traveller ${Math.floor(100 + Math.random() * 900)}`, () => visit?.scene);
let visit: Visit | undefined;

interface Visit {
  scene: Scene;
  abilities: Abilities<Game>;
  effects: Effects;
  stall: Stall;
}

function draw({ scene, abilities, effects }: Visit): void {
  const { g } = camera.begin(canvas);
  const inTown = scene.space === '';
  drawGround(g, camera, inTown ? undefined : (scene.cellar?.fields.Radius ?? 0));
  if (byRate.checked || seams.checked) refreshSurvey(camera, abilities.template(weapons.shot)?.range ?? 0);
  if (seams.checked && inTown) drawSeams(g, camera);
  drawCrowd(g, camera, scene.things, byRate.checked);
  effects.draw(g, camera);
  if (byRate.checked) drawRings(g, camera);
}

function frame(now: number): void {
  requestAnimationFrame(frame);
  if (!visit) {
    drawGround(camera.begin(canvas).g, camera);
    return;
  }
  const { scene, abilities, stall } = visit;
  const { client } = scene;
  controls.apply(scene, abilities);
  client.update(now);
  scene.refresh();
  const { me } = scene;
  if (me) camera.follow(me.pose.position, me.mount?.id, now);
  else if (naming.lookingOn) camera.follow({ x: 0, y: 0, z: 0 }, undefined, now);
  draw(visit);
  offerUse(scene, stall, controls.takeUse());
  for (const panel of [chat, party, naming, stall]) panel.show(scene);
  showHud(client);
  if (client.state === 'reconnecting') say('The connection is lost. Reconnecting…');
  if (client.state === 'connected') say(me?.fields.Dead ? 'You have fallen. Back in a moment…' : '');
}

/** Plays until the session is over, and throws why, unless the page itself ended it. */
async function play(): Promise<void> {
  const transport = (query.get('transport') ?? undefined) as TransportName | undefined;
  const client = await connect<Game>(location.origin, { name: naming.take(), token, transport });
  const abilities = new Abilities(client);
  const scene = new Scene(client);
  predict(client);
  chat.listen(scene);
  visit = { scene, abilities, effects: new Effects(scene, abilities), stall: new Stall(scene) };
  // For trying the client in the browser's console.
  Object.assign(globalThis, { throng: { client, abilities, camera, scene } });
  await new Promise<void>((resolve, reject) => client.on('close', (error) => (error ? reject(error) : resolve())));
}

// The ground covers it all, and an opaque canvas is cheaper to show.
canvas.getContext('2d', { alpha: false });
requestAnimationFrame(frame);
for (let again = true; again; ) {
  const wait = await play().then(
    () => 100,
    (error: unknown) => {
      const reason = reasonOf(error);
      const outdated = reason.includes('the client must be upgraded');
      // Two pages with one account would replace each other for ever, and only a reload mends an outdated page.
      again = !token && !outdated;
      say(`Not connected: ${reason}.${again ? ' Trying again…' : ''}`);
      return 1500;
    },
  );
  await new Promise((resolve) => setTimeout(resolve, wait));
}
