import type { Abilities, Effect, Vec3 } from '@throng/client';
import { type Camera, disc, label, ring } from './camera.ts';
import type { Game } from './game.ts';
import type { Scene } from './scene.ts';
import { type Fighter, isFighter, type Thing, type TownClient } from './town.ts';

/** Something that shows for a while. `draw` gets its age, from 0 to 1. */
interface Flash {
  born: number;
  ms: number;
  space: string;
  cast?: Effect;
  draw(g: CanvasRenderingContext2D, camera: Camera, age: number): void;
}

const along = (from: Vec3, way: Vec3, distance: number): Vec3 => ({ x: from.x + way.x * distance, y: 0, z: from.z + way.z * distance });

function line(g: CanvasRenderingContext2D, camera: Camera, from: Vec3, to: Vec3, colour: string, width: number): void {
  g.beginPath();
  g.moveTo(camera.left(from.x), camera.top(from.z));
  g.lineTo(camera.left(to.x), camera.top(to.z));
  g.strokeStyle = colour;
  g.lineWidth = width;
  g.lineCap = 'round';
  g.stroke();
}

/** Shows casts, hits and waves. The server decides what is hit; this only guesses where to stop drawing. */
export class Effects {
  readonly #client: TownClient;
  readonly #scene: Scene;
  /** By caster for a channel, whose newest cast replaces the last. */
  readonly #flashes = new Map<bigint | object, Flash>();

  constructor(scene: Scene, abilities: Abilities<Game>) {
    const { client } = scene;
    this.#scene = scene;
    this.#client = client;
    abilities.on('cast', (cast) => {
      if (client.entities.get(cast.caster)?.space === scene.space) this.#cast(cast);
    });
    abilities.on('refused', ({ seed }) => {
      for (const [key, { cast }] of this.#flashes) if (cast?.predicted && cast.seed === seed) this.#flashes.delete(key);
    });
    client.on('event', (event) => {
      if (event.entity?.space !== scene.space) return;
      if (event.name === 'Waved') this.#wave(event.entity);
      if (event.name === 'Hurt') this.#hurt(event.entity, event.value.Damage);
    });
  }

  draw(g: CanvasRenderingContext2D, camera: Camera): void {
    const now = performance.now();
    for (const [key, flash] of this.#flashes) {
      const age = (now - flash.born) / flash.ms;
      if (age >= 1 || flash.space !== this.#scene.space) this.#flashes.delete(key);
      else flash.draw(g, camera, age);
      g.globalAlpha = 1;
    }
  }

  #add(ms: number, draw: Flash['draw'], cast?: Effect): void {
    // A hidden tab draws nothing, and so would never let go of them.
    if (!document.hidden)
      this.#flashes.set(cast?.template.channelled ? cast.caster : {}, {
        born: performance.now(),
        ms,
        space: this.#scene.space,
        cast,
        draw,
      });
  }

  /** Returns how far a line goes before it meets someone whom the caster can hit. */
  #reach(cast: Effect, from: Vec3, length: number): number {
    const caster = this.#client.entities.get(cast.caster);
    const spared = (e: Fighter): boolean =>
      e === caster ||
      e.fields.Dead ||
      e.kind === 'Guard' ||
      (e.kind === 'Player' && caster?.kind === 'Player' && e.fields.Party !== 0 && e.fields.Party === caster.fields.Party);
    let reach = length;
    for (const e of this.#scene.things) {
      if (!isFighter(e) || spared(e)) continue;
      const [dx, dz] = [e.pose.position.x - from.x, e.pose.position.z - from.z];
      const ahead = dx * cast.direction.x + dz * cast.direction.z;
      if (ahead > 0 && Math.abs(dx * cast.direction.z - dz * cast.direction.x) < (e.shape?.radius ?? 0) + cast.template.radius)
        reach = Math.min(reach, ahead);
    }
    return reach;
  }

  #cast(cast: Effect): void {
    const from = cast.start.position;
    const { name, speed, range, angle } = cast.template;
    if (speed > 0) this.#fireball(cast);
    else if (name === 'shot' || name === 'beam') {
      const reach = this.#reach(cast, from, cast.length);
      const to = along(from, cast.direction, reach);
      if (reach < cast.length) this.#spark(to);
      const [glow, core, width] = name === 'shot' ? ['#ffc85755', '#fff6d8', 0.12] : ['#3fc8ff66', '#dffaff', 0.22];
      this.#add(
        name === 'shot' ? 260 : 140,
        (g, camera, age) => {
          g.globalAlpha = 1 - age * age;
          line(g, camera, from, to, glow, camera.scale * width * 3 + 2);
          line(g, camera, from, to, core, camera.scale * width + 0.5);
        },
        cast,
      );
    } else if (angle > 0) {
      const heading = Math.atan2(-cast.direction.z, cast.direction.x);
      this.#add(250, (g, camera, age) => {
        g.beginPath();
        g.arc(camera.left(from.x), camera.top(from.z), camera.scale * range * (0.5 + age / 2), heading - angle, heading + angle);
        g.strokeStyle = `rgb(230 240 255 / ${1 - age})`;
        g.lineWidth = 3;
        g.stroke();
      });
    }
  }

  #fireball(cast: Effect): void {
    let last = cast.start.position;
    let burnt = false;
    this.#add(
      cast.template.lifetime * 1000,
      (g, camera) => {
        const { position, flying } = cast.at(this.#client.drawnTick);
        if (burnt || !flying) return;
        const flown = Math.hypot(position.x - last.x, position.z - last.z);
        const reach = this.#reach(cast, last, flown + 0.4);
        burnt = reach < flown + 0.4;
        last = burnt ? along(last, cast.direction, reach) : position;
        if (burnt) this.#burst(last);
        line(g, camera, along(last, cast.direction, -2), last, '#ff6a2a55', camera.scale * 0.6);
        disc(g, camera.left(last.x), camera.top(last.z), camera.scale * 0.7, '#ff8a3d66');
        disc(g, camera.left(last.x), camera.top(last.z), camera.scale * 0.35, '#ffe2a0');
      },
      cast,
    );
  }

  #burst(at: Vec3): void {
    this.#add(350, (g, camera, age) =>
      disc(g, camera.left(at.x), camera.top(at.z), camera.scale * (0.7 + 1.6 * age), `rgb(255 150 70 / ${0.7 * (1 - age)})`),
    );
  }

  #wave({ pose }: Thing): void {
    const { x, z } = pose.position;
    this.#add(900, (g, camera, age) =>
      ring(g, camera.left(x), camera.top(z), camera.scale * (0.6 + 1.2 * age), `rgb(190 240 200 / ${0.6 * (1 - age)})`, 1.5),
    );
  }

  #spark({ x, z }: Vec3): void {
    const turn = Math.random() * 2 * Math.PI;
    this.#add(300, (g, camera, age) =>
      disc(g, camera.left(x + Math.sin(turn) * age * 1.8), camera.top(z + Math.cos(turn) * age * 1.8), 2 * (1 - age), '#dffaff'),
    );
  }

  #hurt({ pose, owned }: Thing, damage: number): void {
    const { x, z } = pose.position;
    this.#add(900, (g, camera, age) => {
      g.globalAlpha = 1 - age ** 3;
      label(g, `−${damage}`, camera.left(x) + 22, camera.top(z) - 26 * age, owned ? '#ff8577' : '#fff', 15);
    });
  }
}
