import type { Abilities, CastAim, Vec3 } from '@throng/client';
import { find } from '../dom.ts';
import type { Camera } from './camera.ts';
import type { Game } from './game.ts';
import type { Scene } from './scene.ts';
import { type Weapon, weapons } from './town.ts';

const ways: Record<string, [x: number, z: number]> = {
  KeyW: [0, 1],
  KeyA: [-1, 0],
  KeyS: [0, -1],
  KeyD: [1, 0],
  ArrowUp: [0, 1],
  ArrowLeft: [-1, 0],
  ArrowDown: [0, -1],
  ArrowRight: [1, 0],
};
const allWeapons = Object.keys(weapons) as Weapon[];

/** Turns the keyboard, the mouse and touches into inputs and casts. */
export class Controls {
  readonly #camera: Camera;
  readonly #keys = new Set<string>();
  /** Each weapon whose trigger is down, and whether it aims itself. A press stays until a frame has seen it. */
  readonly #triggers = new Map<Weapon, { auto: boolean; released: boolean }>();
  readonly #readyAt: Record<Weapon, number> = { shot: 0, fireball: 0, beam: 0 };
  #beamSince: number | undefined;
  #pointer: [left: number, top: number] = [0, 0];
  #touching = false;
  #using = false;

  constructor(canvas: HTMLCanvasElement, camera: Camera) {
    this.#camera = camera;
    addEventListener('keydown', (event) => this.#key(event, true));
    addEventListener('keyup', (event) => this.#key(event, false));
    addEventListener('blur', () => this.#letGo());
    addEventListener('pointermove', (event) => {
      this.#pointer = [event.clientX, event.clientY];
    });
    for (const ending of ['pointerup', 'pointercancel']) addEventListener(ending, () => this.#letGoPointer());
    canvas.addEventListener('pointerdown', (event) => {
      this.#pointer = [event.clientX, event.clientY];
      this.#touching = event.pointerType === 'touch';
      if (!this.#touching) this.#pull(event.button === 2 ? 'fireball' : 'shot', false);
    });
    canvas.addEventListener('contextmenu', (event) => event.preventDefault());
    canvas.addEventListener('wheel', (event) => camera.zoom(Math.exp(-event.deltaY / 600)), { passive: true });
    for (const weapon of allWeapons) find(weapon, HTMLElement).addEventListener('pointerdown', () => this.#pull(weapon, true));
    find('use', HTMLElement).addEventListener('click', () => {
      this.#using = true;
    });
    // A button that kept the focus after a click would take the Enter that is meant for the chat.
    addEventListener('click', ({ target, detail }) => {
      if (detail > 0 && target instanceof Element) target.closest<HTMLElement>('button, summary')?.blur();
    });
  }

  /** Whether the player has asked, since the last call, to use what is near. */
  takeUse(): boolean {
    const using = this.#using;
    this.#using = false;
    return using;
  }

  /** Call it before the client's update, so that a shot is aimed at the frame that is on the screen. */
  apply(scene: Scene, abilities: Abilities<Game>): void {
    const { client } = scene;
    const { avatar } = client;
    const now = performance.now();
    if (!avatar || client.state !== 'connected') return;
    const here = avatar.predicted.position;
    const pointed = this.#camera.pointAt(...this.#pointer);
    let [X, Z] = this.#touching ? [pointed.x - here.x, pointed.z - here.z] : [0, 0];
    for (const [x, z] of [...this.#keys].map((key) => ways[key] ?? [0, 0])) [X, Z] = [X + (x ?? 0), Z + (z ?? 0)];
    client.setInput('Steer', { X, Z });
    const armed = avatar.kind === 'Player' && !avatar.fields.Dead;
    find('abilities', HTMLElement).classList.toggle('unarmed', !armed);

    for (const weapon of allWeapons) {
      const template = abilities.template(weapons[weapon]);
      const trigger = armed ? this.#triggers.get(weapon) : undefined;
      if (!template) continue;
      const aim = (): CastAim => {
        const to = (trigger?.auto && nearestFoe(scene)) || pointed;
        return { origin: here, direction: { x: to.x - here.x, y: 0, z: to.z - here.z || 1e-6 } };
      };
      const ready = trigger && now >= this.#readyAt[weapon];
      if (template.channelled && ready && now - (this.#beamSince ?? now) < template.lifetime * 1000 - 50) {
        this.#beamSince ??= now;
        abilities.hold(template.id, aim());
      } else if (template.channelled ? this.#beamSince !== undefined : ready && abilities.cast(template.id, aim())) {
        this.#readyAt[weapon] = now + template.cooldown * 1000;
        if (template.channelled) this.#endBeam(abilities);
      }
      if (this.#triggers.get(weapon)?.released) this.#triggers.delete(weapon);
      const charge = Math.min(1, 1 - (this.#readyAt[weapon] - now) / (template.cooldown * 1000));
      find(weapon, HTMLElement).querySelector('i')?.style.setProperty('transform', `scaleX(${charge})`);
    }
  }

  #endBeam(abilities: Abilities<Game>): void {
    this.#beamSince = undefined;
    abilities.release();
  }

  #pull(weapon: Weapon, auto: boolean): void {
    this.#triggers.set(weapon, { auto, released: false });
  }

  #release(weapon: Weapon): void {
    const trigger = this.#triggers.get(weapon);
    if (trigger) trigger.released = true;
  }

  #key(event: KeyboardEvent, down: boolean): void {
    const typing = event.target instanceof HTMLInputElement && event.target.type === 'text';
    if (down && (typing || event.ctrlKey || event.metaKey || event.altKey)) return;
    if (!typing && (event.code in ways || event.code === 'Space')) event.preventDefault();
    if (down) this.#keys.add(event.code);
    else this.#keys.delete(event.code);
    if (event.code === 'Space' && down) this.#pull('beam', false);
    else if (event.code === 'Space') this.#release('beam');
    this.#using ||= down && event.code === 'KeyE' && !event.repeat;
  }

  #letGoPointer(): void {
    this.#touching = false;
    for (const weapon of allWeapons) if (weapon !== 'beam' || !this.#keys.has('Space')) this.#release(weapon);
  }

  #letGo(): void {
    this.#keys.clear();
    this.#letGoPointer();
  }
}

function nearestFoe(scene: Scene): Vec3 | undefined {
  const party = scene.party?.fields.Members;
  const foes = scene.things.filter((e) => (e.kind === 'Monster' || e.kind === 'Player') && !e.owned && !e.fields.Dead && !party?.has(e.id));
  return foes.sort((a, b) => scene.away(a) - scene.away(b))[0]?.pose.position;
}
