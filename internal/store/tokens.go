package store

import (
	"time"

	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/internal/wire"
)

// Token is a one-use token that a session has begun with.
type Token struct {
	// Once names the token.
	Once   string        `json:"-"`
	Client wire.ClientID `json:"client"`
	// Expires is when the token would be refused anyway, and Now when it was spent. Both are in Unix time.
	Expires int64 `json:"expires"`
	Now     int64 `json:"-"`
}

// tokenGrace is how many seconds a token is remembered after it expires. A session may begin a little after its token was checked.
const tokenGrace = 5 * 60

// spend reports whether a session may have its token, which it may if no other session has had the token.
func (t *txn) spend(token *Token) bool {
	var earlier Token
	if t.getJSON(tokensBucket, token.Once, &earlier) {
		return earlier.Client == token.Client
	}
	// Looking through the tokens only when they have doubled makes the cost the same for each token, however many there are.
	if t.world.Tokens > 2*t.world.TokensKept {
		t.forgetTokens(token.Now - tokenGrace)
	}
	t.putJSON(tokensBucket, token.Once, token)
	t.world.Tokens++
	return true
}

func (t *txn) forgetTokens(expiredBefore int64) {
	t.world.Tokens = 0
	for _, token := range t.tokens() {
		if token.Expires < expiredBefore {
			t.Delete(tokensBucket, token.Once)
		} else {
			t.world.Tokens++
		}
	}
	t.world.TokensKept = t.world.Tokens
}

func (t *txn) tokens() (all []Token) {
	for _, row := range t.Scan(tokensBucket) {
		token := Token{Once: row.Key}
		t.decode(tokensBucket, row.Value, &token)
		all = append(all, token)
	}
	return all
}

// SpentTokens returns a new set of the tokens that had been spent when the store was opened.
func (o *Opened) SpentTokens() (spent stream.Spent) {
	for _, token := range o.Spent {
		spent.Spend(&stream.Identity{Once: token.Once, Expires: token.Expires}, token.Client, time.Time{})
	}
	return spent
}
