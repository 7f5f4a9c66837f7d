package server_test

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/golang-jwt/jwt/v5"

	"github.com/throng/throng"
	"github.com/throng/throng/client"
	"github.com/throng/throng/internal/lab/deaf"
	"github.com/throng/throng/server"
)

const key, oldKey = "a-key-that-is-long-enough-to-be-taken", "another-key-that-is-being-retired-now"

const comment = "#the-first-is-current,and-changes-each-quarter"

type Member struct {
	throng.Entity
	Name, Account, Rank string `net:"all"`
}

func club() *throng.Game {
	game := throng.NewGame("club")
	throng.Register[Member](game, throng.Kind{})
	game.OnJoin(func(w *throng.World, s throng.Session) {
		x, _ := s.Claims["x"].(float64)
		rank, _ := s.Claims["rank"].(string)
		throng.SpawnFor(w, s.Client, throng.Vec3{X: x}, Member{Name: s.Name, Account: s.Account, Rank: rank})
	})
	return game
}

// logged is a server's log, at every level.
type logged struct {
	sync.Mutex
	text bytes.Buffer
}

func (l *logged) Write(b []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.text.Write(b)
}

func (l *logged) has(text string) bool {
	l.Lock()
	defer l.Unlock()
	return strings.Contains(l.text.String(), text)
}

func startWith(t *testing.T, game *throng.Game, config server.Config) (*server.Server, *logged) {
	t.Helper()
	log := &logged{}
	config.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	s, err := server.Start(t.Context(), game, config)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s, log
}

// claims are good ones, with some changed, or with nil left out.
func claims(changes jwt.MapClaims) jwt.MapClaims {
	all := jwt.MapClaims{"iss": "throng", "aud": "club", "sub": "ada", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_ string, v any) bool { return v == nil })
	return all
}

func signWith(t *testing.T, method jwt.SigningMethod, key any, changes jwt.MapClaims) string {
	text, err := jwt.NewWithClaims(method, claims(changes)).SignedString(key)
	must(t, err)
	return text
}

func sign(t *testing.T, changes jwt.MapClaims) string {
	return signWith(t, jwt.SigningMethodHS256, []byte(key), changes)
}

func play(t *testing.T, address string, options client.Options) *client.Client {
	t.Helper()
	c := dial(t, address, options)
	must(t, until(t, func() bool { return c.Avatar() != nil }, c))
	return c
}

func refused(t *testing.T, address string, options client.Options, want string) {
	t.Helper()
	if _, err := client.Dial(t.Context(), address, options); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func dropped(t *testing.T, c *client.Client, want string) {
	t.Helper()
	if err := until(t, func() bool { return false }, c); !strings.Contains(err.Error(), want) {
		t.Errorf("ended with %v, want %q", err, want)
	}
}

// ask returns a status and a body. headers are in pairs.
func ask(t *testing.T, method, url, body string, headers ...string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
		if headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	answer, _ := io.ReadAll(response.Body)
	must(t, response.Body.Close())
	return fmt.Sprintf("%d %s", response.StatusCode, answer)
}

func answers(t *testing.T, got string, status int, words string) {
	t.Helper()
	if !strings.HasPrefix(got, fmt.Sprint(status)) || !strings.Contains(got, words) {
		t.Errorf("got %.200s, want %d and %q", got, status, words)
	}
}

func TestOnlyAGoodTokenLetsAClientIn(t *testing.T) {
	t.Parallel()
	s, log := startWith(t, club(), server.Config{TokenKey: comment + "\n" + key + "\r\n" + oldKey})
	good := strings.Split(sign(t, nil), ".")
	forged := strings.Split(sign(t, jwt.MapClaims{"sub": "root"}), ".")
	stranger, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	for token, want := range map[string]string{
		"":                        "takes no guests",
		"nonsense":                "not a JWT",
		strings.Repeat("a", 9000): "the limit is 8192",
		good[0] + "." + forged[1] + "." + good[2]:                                 "signature is wrong",
		good[0] + "." + good[1] + ".":                                             "signature is wrong",
		signWith(t, jwt.SigningMethodHS256, []byte(key+"!"), nil):                 "signature is wrong",
		signWith(t, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, nil): "algorithm",
		signWith(t, jwt.SigningMethodHS512, []byte(key), nil):                     "algorithm",
		signWith(t, jwt.SigningMethodES256, stranger, nil):                        "algorithm",
		sign(t, jwt.MapClaims{"exp": time.Now().Unix() - 1}):                      "has expired",
		sign(t, jwt.MapClaims{"nbf": time.Now().Unix() + 600}):                    "not valid yet",
		sign(t, jwt.MapClaims{"iss": "else"}):                                     "another issuer",
		sign(t, jwt.MapClaims{"aud": []string{"another game"}}):                   "another audience",
		sign(t, jwt.MapClaims{"exp": nil}):                                        "must have",
		sign(t, jwt.MapClaims{"aud": nil}):                                        "must have",
		sign(t, jwt.MapClaims{"iss": nil}):                                        "must have",
		signWith(t, jwt.SigningMethodHS256, []byte(comment), nil):                 "signature is wrong",
		sign(t, jwt.MapClaims{"jti": 7}):                                          "jti as a string",
		sign(t, jwt.MapClaims{"exp": time.Now().UnixMilli()}):                     "seconds since 1970",
		sign(t, jwt.MapClaims{"sub": 7}):                                          "must have",
		sign(t, jwt.MapClaims{"sub": "a\nlevel=ERROR"}):                           "no control characters",
	} {
		refused(t, s.Address(), client.Options{Token: token, Account: "ada"}, want)
		if token != "" && log.has(token) {
			t.Errorf("a token is in the log")
		}
	}
	ada := play(t, s.Address(), client.Options{Name: "Eve", Account: "root", Token: sign(t, jwt.MapClaims{"name": "Ada", "rank": "chief"})})
	if me := ada.Avatar(); me.Field("Name") != "Ada" || me.Field("Account") != "ada" || me.Field("Rank") != "chief" {
		t.Error(me.Field("Name"), me.Field("Account"), me.Field("Rank"))
	}
	play(t, s.Address(), client.Options{Token: signWith(t, jwt.SigningMethodHS256, []byte(oldKey), jwt.MapClaims{"sub": "bob"})})
	if !log.has("a join was refused") || log.has(key) {
		t.Error("the log lacks a refusal, or has the key")
	}
}

func TestATokenWithAnIDBeginsOneSessionAndASecondLoginReplacesTheFirst(t *testing.T) {
	t.Parallel()
	s, log := startWith(t, club(), server.Config{TokenKey: key, Workers: 2})
	once := sign(t, jwt.MapClaims{"jti": "1"})
	first := play(t, s.Address(), client.Options{Token: once})
	avatar := first.Avatar().ID()
	refused(t, s.Address(), client.Options{Token: once}, "the token has been used")
	first.Reconnect()
	must(t, until(t, func() bool { return first.Stats().Reconnects == 1 && first.Avatar() != nil }, first))

	second := dial(t, s.Address(), client.Options{Token: sign(t, jwt.MapClaims{"jti": "2"})})
	dropped(t, first, "the account has joined from somewhere else")
	must(t, until(t, func() bool { return second.Avatar() != nil && log.has("joined from somewhere else") }, second))
	if second.Avatar().ID() != avatar || second.Len() != 1 {
		t.Errorf("the second login has %d entities, and the avatar %d for %d", second.Len(), second.Avatar().ID(), avatar)
	}
}

func TestAOneUseTokenStaysSpentOverARestart(t *testing.T) {
	t.Parallel()
	config := server.Config{TokenKey: key, Data: t.TempDir()}
	once := client.Options{Token: sign(t, jwt.MapClaims{"jti": "1"})}
	reusable := client.Options{Token: sign(t, jwt.MapClaims{"sub": "bob"})}
	s, _ := startWith(t, club(), config)
	play(t, s.Address(), once)
	play(t, s.Address(), reusable)
	for _, unusedID := range []string{"2", "3"} {
		must(t, s.Close())
		s, _ = startWith(t, club(), config)
		refused(t, s.Address(), once, "the token has been used")
		play(t, s.Address(), reusable)
		play(t, s.Address(), client.Options{Token: sign(t, jwt.MapClaims{"jti": unusedID})})
	}
}

func TestASessionOutlivesItsTokenButItsTicketBeginsNoOther(t *testing.T) {
	t.Parallel()
	game := club()
	game.Settings().ResumeWindow = time.Second
	game.Settings().ClientTimeout = time.Second
	s, log := startWith(t, game, server.Config{TokenKey: key})
	expires := time.Now().Add(3 * time.Second)
	ada := play(t, s.Address(), client.Options{Token: sign(t, jwt.MapClaims{"exp": expires.Unix()}), Transport: client.WebSocket})
	must(t, until(t, func() bool { return time.Now().After(expires) }, ada))
	session := ada.ID()
	ada.Reconnect()
	must(t, until(t, func() bool { return ada.Stats().Reconnects == 1 }, ada))
	if ada.ID() != session {
		t.Fatal("the session is another")
	}
	// She is away for longer than her session waits.
	ada.Reconnect()
	must(t, until(t, func() bool { return faults(t, s)["client did not resume"] == 1 }))
	dropped(t, ada, "the token has expired")
	if !log.has("the token has expired") {
		t.Error("the log lacks the reason")
	}
	answers(t, ask(t, "POST", "http://"+s.Address()+"/join", `{"resume": "`+strings.Repeat("A", 60)+`"}`), 401, "a token is needed")
}

func TestADeviceThatWasReplacedWhileAwayDoesNotTakeTheAccountBack(t *testing.T) {
	t.Parallel()
	s, _ := startWith(t, club(), server.Config{TokenKey: key})
	options := client.Options{Token: sign(t, nil)}
	old := play(t, s.Address(), options)
	old.Reconnect()
	current := play(t, s.Address(), options)
	dropped(t, old, "dropped by the server: the account has joined from somewhere else")
	tick := current.Tick()
	must(t, until(t, func() bool { return current.Tick() > tick+30 }, current))
}

func TestAResumeNeedsNoFreeSeatAndIsNoLogin(t *testing.T) {
	t.Parallel()
	game := club()
	logins := atomic.Int64{}
	game.Settings().MaxClients = 1
	game.Settings().ClientTimeout = 2 * time.Minute
	game.OnAdmit(func(_ context.Context, login *throng.Login) error {
		login.Account = fmt.Sprint("guest ", logins.Add(1))
		return nil
	})
	s, _ := startWith(t, game, server.Config{})
	away := dialHandheld(t, s)
	ticket := deaf.New(away)
	must(t, until(t, func() bool { return ticket.Update(0) != nil || ticket.Welcome.Resume != "" }))
	answers(t, ask(t, "POST", "http://"+s.Address()+"/join", ""), 503, "full")
	answers(t, ask(t, "POST", "http://"+s.Address()+"/join", `{"resume": "`+ticket.Welcome.Resume+`"}`), 200, "token")
	if logins.Load() != 1 {
		t.Errorf("there were %d logins", logins.Load())
	}
}

func TestAProvidersTokens(t *testing.T) {
	t.Parallel()
	signers := [2]*ecdsa.PrivateKey{}
	for i := range signers {
		signers[i], _ = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	var fetches, published atomic.Int64
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var answer any = map[string]string{"issuer": "http://" + r.Host, "jwks_uri": "http://" + r.Host + "/keys"}
		if r.URL.Path == "/keys" {
			fetches.Add(1)
			if published.Load() < 2 {
				answer = jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: signers[published.Load()].Public(), Algorithm: "ES256"}}}
			}
		}
		_ = json.NewEncoder(w).Encode(answer)
	}))
	defer provider.Close()
	s, log := startWith(t, club(), server.Config{OIDCIssuer: provider.URL, TokenAudience: "club"})
	from := func(signer int, changes jwt.MapClaims) client.Options {
		all := jwt.MapClaims{"iss": provider.URL, "name": "Augusta Ada King", "jti": "1"}
		maps.Copy(all, changes)
		return client.Options{Name: "Ada", Token: signWith(t, jwt.SigningMethodES256, signers[signer], all)}
	}
	if name := play(t, s.Address(), from(0, nil)).Avatar().Field("Name"); name != "Ada" {
		t.Errorf("her name is %v", name)
	}
	play(t, s.Address(), from(0, jwt.MapClaims{"sub": "bob"}))
	refused(t, s.Address(), from(0, jwt.MapClaims{"iss": "throng"}), "another issuer")
	refused(t, s.Address(), from(0, jwt.MapClaims{"aud": "another client"}), "another audience")
	refused(t, s.Address(), from(0, jwt.MapClaims{"exp": 1}), "expired")
	public, _ := x509.MarshalPKIXPublicKey(signers[0].Public())
	refused(t, s.Address(), client.Options{Token: signWith(t, jwt.SigningMethodHS256, public, jwt.MapClaims{"iss": provider.URL})}, "algorithm")
	for range 50 {
		refused(t, s.Address(), from(1, nil), "signature is wrong")
	}
	if fetches.Load() > 10 {
		t.Errorf("50 forgeries cost the provider %d requests", fetches.Load())
	}
	published.Store(1)
	rotated := `{"token": "` + from(1, jwt.MapClaims{"sub": "cy"}).Token + `"}`
	must(t, until(t, func() bool { return strings.HasPrefix(ask(t, "POST", "http://"+s.Address()+"/join", rotated), "200") }))
	published.Store(2)
	withdrawn := `{"token": "` + from(0, nil).Token + `"}`
	must(t, until(t, func() bool {
		return ask(t, "POST", "http://"+s.Address()+"/join", withdrawn)[:3] == "401" && log.has("with no keys")
	}))
	play(t, s.Address(), from(1, jwt.MapClaims{"sub": "di"}))
}

func TestTheGameAcceptsRefusesAndPlaces(t *testing.T) {
	t.Parallel()
	game := club()
	game.OnAdmit(func(_ context.Context, login *throng.Login) error {
		switch login.Name {
		case "Eve":
			return errors.New("banned until Monday")
		case "Bug":
			panic("a secret of the server's")
		}
		login.Name = fmt.Sprint(login.Name, " of ", login.Address)
		login.Claims["x"] = 50
		return nil
	})
	s, log := startWith(t, game, server.Config{TokenKey: key, Guests: true})
	ada := play(t, s.Address(), client.Options{Name: "Ada", Token: sign(t, nil)})
	refused(t, s.Address(), client.Options{Name: "Eve", Token: sign(t, nil)}, "banned until Monday")
	refused(t, s.Address(), client.Options{Name: "Bug"}, "the server could not let you in")
	refused(t, s.Address(), client.Options{Account: "ada"}, "an account needs a token")
	guest := play(t, s.Address(), client.Options{Name: "Bob"})
	must(t, until(t, func() bool { return ada.Len() == 2 }, ada, guest))
	if me := guest.Avatar(); me.Field("Name") != "Bob of 127.0.0.1" || me.Pose().Position.X != 50 || !log.has("a secret of the server's") {
		t.Error(me.Field("Name"), me.Pose())
	}
}

func TestAServerThatWouldLetInEveryoneOrNobodyDoesNotStart(t *testing.T) {
	t.Parallel()
	for want, config := range map[string]server.Config{
		"say who may join":       {Listen: "0.0.0.0:0"},
		"--guests":               {Public: "https://play.example.com"},
		"needs a token":          {Admin: ":0"},
		"needs 16 or more":       {AdminToken: "hunter2"},
		"needs 32 or more":       {TokenKey: "hunter2"},
		"has a space":            {TokenKey: key + " # the current one"},
		"needs --token-audience": {OIDCIssuer: "https://login.invalid"},
		"not an https URL":       {OIDCIssuer: "http://login.invalid", TokenAudience: "club"},
		"go together":            {TLSCert: "cert.pem"},
		"missing.pem":            {TLSCert: "missing.pem", TLSKey: "missing.pem"},
		"a scheme and a host":    {Origins: []string{"play.example.com"}},
	} {
		if _, err := server.Start(t.Context(), club(), config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhichPagesAndProxiesMayJoin(t *testing.T) {
	t.Parallel()
	s, _ := startWith(t, club(), server.Config{Origins: []string{"https://Play.example.com:443/"}})
	url := "http://" + s.Address() + "/join"
	for origin, status := range map[string]int{
		"https://play.example.com": 200, "http://localhost:5173": 200, "http://" + s.Address(): 200,
		"http://play.example.com": 403, "https://play.example.com.evil.example": 403, "http://localhost.evil.example": 403, "null": 403,
	} {
		answers(t, ask(t, "POST", url, "", "Origin", origin), status, "")
	}
	// Being on loopback is worth nothing behind a proxy, or under a name that has been pointed here.
	for _, header := range []string{"X-Forwarded-For", "X-Forwarded-Proto", "Via"} {
		answers(t, ask(t, "POST", url, "", header, "a proxy"), 401, "takes no guests")
	}
	answers(t, ask(t, "POST", url, "", "Host", "evil.example", "Origin", "http://evil.example"), 401, "takes no guests")
}

func TestAServerThatLetsInAPublicPageTakesNobodysWordForAnAccount(t *testing.T) {
	t.Parallel()
	for _, config := range []server.Config{
		{Origins: []string{"*"}},
		{Origins: []string{"*"}, Guests: true},
		{Origins: []string{"http://localhost:5173", "https://play.example.com"}},
		{Origins: []string{"http://localhost.example.com"}},
	} {
		s, _ := startWith(t, club(), config)
		refused(t, s.Address(), client.Options{Account: "ada"}, "an account needs a token")
		play(t, s.Address(), client.Options{Name: "a guest"})
	}
	s, _ := startWith(t, club(), server.Config{Origins: []string{"http://LocalHost:5173/", "http://[::1]:8080", "https://127.0.0.1"}})
	ada := play(t, s.Address(), client.Options{Account: "ada"})
	if account := ada.Avatar().Field("Account"); account != "ada" {
		t.Errorf("with pages on loopback alone, her account is %q", account)
	}
}

func TestTheAdminAddressIsGuarded(t *testing.T) {
	t.Parallel()
	const token, change = "an admin token of some length", "interest.range=10"
	open, _ := startWith(t, club(), server.Config{})
	url := "http://" + open.AdminAddress()
	answers(t, ask(t, "GET", url+"/api/world", ""), 200, "entities")
	answers(t, ask(t, "GET", url+"/api/world", "", "Host", "evil.example"), 403, "only to localhost")
	answers(t, ask(t, "GET", url+"/debug/pprof/profile", "", "Sec-Fetch-Site", "cross-site"), 403, "another site")
	answers(t, ask(t, "GET", url+"/", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"), 200, "<html")
	answers(t, ask(t, "PATCH", url+"/api/settings", change, "Origin", "http://evil.example"), 403, "")

	locked, log := startWith(t, club(), server.Config{AdminToken: token})
	url = "http://" + locked.AdminAddress()
	for _, path := range []string{"/", "/metrics", "/api/settings", "/api/clients", "/debug/pprof/heap", "/healthz/../metrics"} {
		answers(t, ask(t, "GET", url+path, "", "Authorization", "Bearer "+token[1:]), 401, "admin token")
	}
	answers(t, ask(t, "PATCH", url+"/api/settings", change), 401, "")
	answers(t, ask(t, "GET", url+"/readyz", ""), 200, "ready")
	answers(t, ask(t, "GET", url+"/metrics", "", "Authorization", "Bearer "+token, "Host", "admin.example.com"), 200, "throng_clients")
	answers(t, ask(t, "GET", "http://any:"+strings.ReplaceAll(token, " ", "%20")+"@"+locked.AdminAddress()+"/", ""), 200, "<html")
	answers(t, ask(t, "PATCH", url+"/api/settings", change, "Authorization", "Bearer "+token, "Sec-Fetch-Site", "same-site"), 403, "")
	if open.Settings().Interest.Range != 120 || locked.Settings().Interest.Range != 120 || log.has(token) {
		t.Error("a setting has changed, or the token is in the log")
	}
}

// certify writes a certificate and its key, and returns a client that trusts it alone.
func certify(t *testing.T, config server.Config) *http.Client {
	private, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	must(t, err)
	keyDER, _ := x509.MarshalPKCS8PrivateKey(private)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	must(t, os.WriteFile(config.TLSCert, certificate, 0o600))
	must(t, os.WriteFile(config.TLSKey, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
}

func TestTLSFollowsItsFiles(t *testing.T) {
	t.Parallel()
	config := server.Config{TLSCert: filepath.Join(t.TempDir(), "cert.pem"), TLSKey: filepath.Join(t.TempDir(), "key.pem")}
	first := certify(t, config)
	s, log := startWith(t, club(), config)
	address := "https://" + s.Address()
	early := play(t, address, client.Options{HTTPClient: first, Transport: client.WebSocket})
	must(t, os.WriteFile(config.TLSKey, []byte("half written"), 0o600))
	must(t, until(t, func() bool { return log.has("the old one stays") }, early))
	play(t, address, client.Options{HTTPClient: first, Transport: client.UDP})
	second := certify(t, config)
	must(t, until(t, func() bool { return log.has("took a new certificate") }, early))
	refused(t, address, client.Options{HTTPClient: first}, "certificate")
	late := play(t, address, client.Options{HTTPClient: second, Transport: client.WebSocket})
	must(t, until(t, func() bool { return early.Entity(late.Avatar().ID()) != nil }, early, late))
}
