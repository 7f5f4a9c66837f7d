// A program for the game in game_test.go. Each release's copy is built with that release's client.
import { connect } from '@throng/client';

declare const process: { argv: string[] };

interface Game {
  kinds: { Thing: { Name: string; Gold?: number; Bag: Map<string, number> } };
  inputs: { Steer: { X: number }; Shoot: { Way: { Z: number } } };
  commands: { Pay: { value: { Gold: number }; reply: number }; Echo: { value: { Words: string }; reply: string } };
  events: { Shot: { Kind: string } };
}

const client = await connect<Game>(process.argv[2] ?? '', { name: 'ada' });

async function until<T>(find: () => T | undefined | false): Promise<T> {
  for (let frame = 0; frame < 3000; frame++) {
    client.update();
    const found = find();
    if (found) return found;
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  throw new Error(`gave up waiting for ${find}`);
}

const me = await until(() => client.entities.size === 2 && client.avatar);
console.log(await client.sessionCommand('Echo', { Words: 'hello' }));
console.log(await client.command(me.id, 'Pay', { Gold: 77 }));

let shot: string | undefined;
client.on('event', (event) => {
  shot = `${event.name} ${event.value.Kind}`;
});
client.act('Shoot', { Way: { Z: 1 } }, { from: me.pose.position, direction: { x: 0, y: 0, z: 1 }, length: 50 });
console.log(await until(() => shot));

client.setInput('Steer', { X: 6 });
await until(() => me.pose.position.x > 2);

client.on('reconnect', (resumed) => console.log(`resumed ${resumed}`));
client.drop();
const { fields } = await until(() => client.avatar !== me && client.avatar);
console.log(`${fields.Name} ${fields.Gold} ${[...fields.Bag.keys()].sort()}`);
client.close();
