package web_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/examples/town"
	"github.com/throng/throng/server"
)

const markup = "<b>x</b>"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// GoTo is a command that spares a test the walk.
type GoTo struct{ X, Z float64 }

// start runs the town, with its players far from the monsters.
func start(t *testing.T, config server.Config) *server.Server {
	game := town.New(300)
	joined := 0.0
	game.Settings().ClientTimeout = 3 * time.Second
	game.OnJoin(func(w *throng.World, s throng.Session) {
		if s.Name == "" {
			_ = w.SetFocus(s.Client, throng.Overworld, throng.Vec3{})
			return
		}
		joined++
		throng.SpawnFor(w, s.Client, throng.Vec3{X: 140, Z: 4 * joined}, town.Player{Name: s.Name, Gold: 40, Fighter: town.Fighter{Health: town.FullHealth}})
	})
	throng.OnCommand(game, func(p *town.Player, _ *throng.Tick, to GoTo) error {
		p.Teleport(throng.Vec3{X: to.X, Z: to.Z})
		return nil
	})
	config.Logger = slog.New(slog.NewTextHandler(t.Output(), nil))
	s, err := server.Start(t.Context(), game, config)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// tab is a page in Chromium, and a Go client that is kept going while the test waits for it.
type tab struct {
	t     *testing.T
	ctx   context.Context
	other *client.Client
}

func findChromium(t *testing.T) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("REQUIRE_BROWSER") != "" {
		t.Fatal("there is no Chromium, and REQUIRE_BROWSER is set")
	}
	return ""
}

func open(t *testing.T, address string, before string) *tab {
	path := findChromium(t)
	if path == "" {
		t.Skip("there is no Chromium on the PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute))
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	ctx, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	b := &tab{t: t, ctx: ctx}
	must(t, chromedp.Do(ctx, chromedp.EmulateViewport(700, 500)))
	before += `; errors = []; addEventListener('error', (e) => errors.push(e.message)); addEventListener('unhandledrejection', (e) => errors.push(String(e.reason)))`
	_, err := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: before})
	must(t, err)
	must(t, chromedp.Do(ctx, chromedp.Navigate("http://"+address)))
	t.Cleanup(func() {
		if said := b.eval("errors.join()"); said != "" {
			t.Errorf("the page threw: %s", said)
		}
	})
	return b
}

func (b *tab) eval(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	must(b.t, err)
	return text
}

func (b *tab) until(what string, condition func() bool) {
	b.t.Helper()
	for frames, deadline := time.Tick(15*time.Millisecond), time.Now().Add(time.Minute); !condition(); <-frames {
		if b.other != nil {
			must(b.t, b.other.Update(time.Now()))
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting until %s; the page says %.600q", what, b.eval("document.body.innerText"))
		}
	}
}

func (b *tab) wait(expression string) {
	b.t.Helper()
	b.until(expression, func() bool { return b.eval(expression) == "true" })
}

func (b *tab) key(code string, how input.DispatchKeyEventType) {
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: how, Code: code})
	must(b.t, err)
}

// enter types a line into whatever has the focus, and presses Enter.
func (b *tab) enter(line string) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, chromedp.KeyEvent(line)))
	// KeyEvent would type the character even if the page prevents that, which a keyboard does not.
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: "Enter", Code: "Enter", Text: "\r"})
	must(b.t, err)
	b.key("Enter", input.DispatchKeyEventTypeKeyUp)
}

func (b *tab) click(selector string) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, chromedp.Click(selector)))
}

func (b *tab) goTo(position string) {
	b.eval(`(({x, z}) => throng.client.command(throng.scene.me.id, 'GoTo', {X: x, Z: z}))(` + position + `)`)
}

// use presses E once the page offers what is expected.
func (b *tab) use(offer string) {
	b.t.Helper()
	b.wait(`document.querySelector('#use-label').textContent === '` + offer + `'`)
	b.key("KeyE", input.DispatchKeyEventTypeKeyDown)
	b.key("KeyE", input.DispatchKeyEventTypeKeyUp)
}

func (b *tab) invite(s *server.Server) {
	c, err := client.Dial(b.t.Context(), s.Address(), client.Options{Name: markup})
	must(b.t, err)
	b.t.Cleanup(func() { _ = c.Close() })
	b.other = c
	b.until("the other player has an avatar", func() bool { return b.other.Avatar() != nil })
}

const playing = `globalThis.throng?.client.state === 'connected' && !!throng.client.avatar && banner.hidden`

func TestPlayTheTown(t *testing.T) {
	// Given the wrong certificate's hash, WebTransport fails, and the page must fall back by itself.
	const blocked = `{ const Real = WebTransport; WebTransport = class extends Real { constructor(url, o) { super(url, {...o, serverCertificateHashes: [{algorithm: 'sha-256', value: new Uint8Array(32)}]}) } } }`
	for transport, before := range map[string]string{"webtransport": "", "websocket": blocked} {
		t.Run(transport, func(t *testing.T) {
			s := start(t, server.Config{Workers: 2})
			b := open(t, s.Address()+"/?name="+url.QueryEscape(markup), before)
			b.wait(playing + ` && throng.client.transport === '` + transport + `' && throng.abilities.known(throng.client.avatar.id).size === 3`)
			b.invite(s)
			var me throng.ID
			_, err := fmt.Sscan(b.eval("throng.client.avatar.id"), &me)
			must(t, err)
			them := fmt.Sprintf("throng.client.entities.get(%dn)", b.other.Avatar().ID())

			b.key("KeyD", input.DispatchKeyEventTypeKeyDown)
			b.until("the other player sees it run", func() bool { return b.other.Entity(me) != nil && b.other.Entity(me).Pose().Position.X > 143 })
			b.key("KeyD", input.DispatchKeyEventTypeKeyUp)
			must(t, b.other.SetInput(town.Steer{Z: 1}))
			b.wait(them + "?.pose.position.z > 11")
			must(t, b.other.SetInput(town.Steer{}))
			b.wait(them + ".pose.position.z === " + them + ".latest.pose.position.z && " + them + ".latest.pose.velocity.z === 0")

			var x, y float64
			_, err = fmt.Sscan(b.eval("throng.camera.left("+them+".pose.position.x) + ' ' + throng.camera.top("+them+".pose.position.z)"), &x, &y)
			must(t, err)
			b.eval("options.open = false")
			must(t, chromedp.Do(b.ctx, chromedp.MouseClickXY(x, y)))
			b.until("the shot lands", func() bool { return b.other.Avatar().Field("Health") == int64(88) })

			b.eval("throng.client.drop()")
			b.wait(playing + fmt.Sprintf(" && throng.client.stats.reconnects > 0 && throng.client.avatar.id === %dn && throng.client.transport === '%s'", me, transport))

			// A frozen tab is silent for longer than the server waits, and then resumes.
			setState := func(state page.SetWebLifecycleStateState) {
				_, err := chromedp.Call(b.ctx, page.SetWebLifecycleState, page.SetWebLifecycleStateParams{State: state})
				must(t, err)
			}
			reconnects := b.eval("throng.client.stats.reconnects")
			thaw := b.other.Tick() + 5*60
			setState(page.SetWebLifecycleStateStateFrozen)
			b.until("it has been frozen for long", func() bool { return b.other.Tick() > thaw })
			setState(page.SetWebLifecycleStateStateActive)
			b.wait(fmt.Sprintf("throng.client.stats.reconnects > %s && throng.client.avatar?.id === %dn && throng.client.drawnTick > %d", reconnects, me, thaw))
			b.wait(`document.querySelector('#name').value === '` + markup + `' && ![...document.querySelectorAll('b')].some((b) => b.textContent === 'x')`)
		})
	}
}

func TestLifeInTheTown(t *testing.T) {
	s := start(t, server.Config{Workers: 2})
	ada := open(t, s.Address()+"/?name=Ada", "")
	bob := open(t, s.Address()+"/?name=", "")
	nearest := func(kind string) string {
		return `throng.scene.things.find((e) => e.kind === '` + kind + `').pose.position`
	}
	heard := func(class, text string) string {
		return `[...lines.children].some((p) => p.className === '` + class + `' && p.textContent === '` + text + `')`
	}

	// An onlooker chooses a name, which is taken.
	ada.wait(playing)
	bob.wait(`!choose.hidden`)
	bob.click("#chosen")
	bob.enter("Ada")
	bob.wait(playing + ` && choose.hidden && throng.scene.me?.fields.Name === 'Ada #2'`)

	for _, b := range []*tab{ada, bob} {
		b.click("#party-number")
		b.enter("7")
	}
	bob.wait(`members.children.length === 2`)
	ada.enter("")
	ada.wait(`document.activeElement === draft`)
	ada.enter(markup)
	bob.wait(heard("", "Ada "+markup) + ` && !lines.querySelector('b')`)

	// The horse is the avatar, and the rider still speaks.
	ada.goTo(`{x: 16, z: 0}`)
	ada.use("Ride")
	ada.wait(`throng.client.avatar?.kind === 'Horse' && throng.scene.me?.mount === throng.client.avatar`)
	ada.key("KeyW", input.DispatchKeyEventTypeKeyDown)
	ada.wait(`Math.abs(throng.client.avatar.pose.velocity.z - 12) < 0.01 && throng.scene.me.latest.pose.position.z > 4`)
	ada.key("KeyW", input.DispatchKeyEventTypeKeyUp)
	ada.click("#channel")
	ada.enter("wait")
	bob.wait(heard("party", "Ada wait"))
	ada.use("Get off")
	ada.wait(`throng.client.avatar?.kind === 'Player' && !throng.client.avatar.mount`)

	ada.goTo(`{x: -8, z: -10}`)
	ada.use("Trade")
	ada.wait(`!stall.hidden`)
	ada.click("[name=hat]")
	ada.wait(`gold.textContent === '10 gold' && wares.textContent.includes('you have 1')`)
	ada.click("[name=hat]")
	ada.wait(`stall.textContent.includes('you lack the gold')`)

	ada.goTo(nearest("Hatch"))
	ada.use("Go down")
	ada.wait(`throng.scene.cellar?.fields.Radius === 30 && stall.hidden && throng.scene.things.filter((e) => e.kind === 'Player').length === 1`)
	ada.wait(`members.textContent.includes('Ada #2in town')`)
	bob.wait(`members.textContent.includes('Adain a cellar')`)
	ada.use("Go up")
	ada.wait(`throng.scene.space === '' && throng.scene.things.some((e) => e.kind === 'Ferry')`)

	ada.goTo(nearest("Ferry"))
	ada.use("Board")
	ada.wait(`throng.scene.me.mount?.kind === 'Ferry'`)
	bob.wait(`throng.scene.things.some((e) => e.mount?.kind === 'Ferry')`)
}

func TestThePageOutlivesItsServer(t *testing.T) {
	s := start(t, server.Config{})
	b := open(t, s.Address(), "")
	b.wait(playing)
	for _, id := range []string{"#rates", "#seams"} {
		must(t, chromedp.Do(b.ctx, chromedp.Click(id)))
	}
	b.wait(`!legend.hidden && Number(held.textContent) > 0`)
	must(t, s.Close())
	b.wait(`!banner.hidden && banner.textContent.includes('Not connected')`)
	start(t, server.Config{Listen: s.Address()})
	b.wait(playing)
}

func TestTheInspector(t *testing.T) {
	s := start(t, server.Config{Workers: 2})
	b := open(t, s.AdminAddress(), "")
	b.invite(s)
	b.wait(`clients.textContent === '1' && workers.children.length === 2 && traffic.textContent.includes('pose')`)
	b.wait(`client.textContent === '` + markup + `' && !document.querySelector('b') && reasons.textContent.includes("the client's own")`)

	set := func(value string) {
		b.eval(`document.querySelector('[name="interest.range"]').value = '` + value + `'`)
		must(t, chromedp.Do(b.ctx, chromedp.Click("#settings button")))
	}
	set("<i>1</i>")
	b.wait(`outcome.textContent.includes('interest.range is "<i>1</i>"')`)
	set("1")
	b.until("the client holds only itself and the crier", func() bool { return b.other.Len() == 2 && s.Settings().Interest.Range == 1 })

	b.other = nil
	must(t, s.Close())
	b.wait(`!banner.hidden`)
	start(t, server.Config{Admin: s.AdminAddress()})
	b.wait(`banner.hidden && document.querySelector('[name="interest.range"]').value === '120'`)
}
