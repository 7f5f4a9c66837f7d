import { type Client, connect } from '@throng/client';
import { draw } from './draw.ts';
import type { Game } from './game.ts';

/** As in game.go. */
const RUN_SPEED = 6;

function say(text: string): void {
  const status = document.querySelector('p');
  if (status && status.textContent !== text) status.textContent = text;
}

function steer(client: Client<Game>): void {
  const held = new Set<string>();
  addEventListener('keydown', (event) => held.add(event.code));
  addEventListener('keyup', (event) => held.delete(event.code));
  addEventListener('blur', () => held.clear());
  const any = (...codes: string[]): number => Number(codes.some((code) => held.has(code)));
  client.on('tick', () => {
    client.setInput('Steer', {
      X: any('KeyD', 'ArrowRight') - any('KeyA', 'ArrowLeft'),
      Z: any('KeyW', 'ArrowUp') - any('KeyS', 'ArrowDown'),
    });
  });

  // This moves the avatar as Player.Steer will, so that it need not wait for the server.
  client.predict([], (body, _fields, input, delta) => {
    if (input.name !== 'Steer') return;
    const { X, Z } = input.value;
    const by = (RUN_SPEED * delta) / Math.max(1, Math.hypot(X, Z));
    body.move({ x: X * by, y: 0, z: Z * by });
  });
}

async function play(): Promise<void> {
  const name = new URLSearchParams(location.search).get('name');
  // A server on loopback believes any account. A public one takes a token in its place.
  const client = await connect<Game>(location.origin, name ? { name, account: name } : { name: 'Guest' });
  steer(client);
  client.on('lost', () => say('Reconnecting…'));
  client.on('close', (error) => say(`Disconnected: ${error?.message ?? 'goodbye'}. Reload to join again.`));

  requestAnimationFrame(function frame(now) {
    client.update(now);
    draw(client);
    if (client.state === 'connected' && client.avatar?.kind === 'Player') {
      say(`Coins: ${client.avatar.fields.Coins} · ${client.entities.size} in view · move with WASD or the arrows`);
    }
    requestAnimationFrame(frame);
  });
}

play().catch((error: unknown) => say(`Could not join: ${error}`));
