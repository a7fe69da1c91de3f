package protocol

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// The shape of a tile, as in c2sp.org/tlog-tiles.
const (
	TileHeight = 8
	TileWidth  = 1 << TileHeight
)

// Leaf returns the log's entry for a signed document.
func Leaf(kind, digest string) []byte { return []byte(kind + " " + digest + "\n") }

// TilePath returns a tile's path under /log/. Level -1 is a bundle of entries.
func TilePath(t tlog.Tile) string {
	return strings.NewReplacer("tile/8/data/", "tile/entries/", "tile/8/", "tile/").Replace(t.Path())
}

// ParseTilePath reads what TilePath wrote, and no other spelling of it.
func ParseTilePath(path string) (tlog.Tile, error) {
	t, err := tlog.ParseTilePath(strings.NewReplacer("tile/entries/", "tile/8/data/", "tile/", "tile/8/").Replace(path))
	if err != nil || TilePath(t) != path {
		return t, fmt.Errorf("%.100q is not the path of a tile", path)
	}
	return t, nil
}

// Checkpoint is the size and root of a log, as in c2sp.org/tlog-checkpoint.
type Checkpoint struct {
	Origin string
	tlog.Tree
	// Note is the signed text, verbatim.
	Note string
}

// ParseCheckpoint reads a checkpoint, and checks no signature.
func ParseCheckpoint(signed string) (c Checkpoint, err error) {
	text, _, _ := strings.Cut(signed, "\n\n")
	lines := strings.Split(text, "\n")
	if len(lines) < 3 || lines[0] == "" || !strings.HasSuffix(signed, "\n") || len(text) == len(signed) {
		return c, errors.New("a checkpoint is an origin, a size, a root, a blank line and a signature")
	}
	c = Checkpoint{Origin: lines[0], Note: signed}
	if c.N, err = strconv.ParseInt(lines[1], 10, 62); err != nil || c.N < 0 || strconv.FormatInt(c.N, 10) != lines[1] {
		return c, errors.New("the checkpoint's size is not a number")
	}
	if c.Hash, err = tlog.ParseHash(lines[2]); err != nil {
		return c, errors.New("the checkpoint's root is not a SHA-256 hash in base64")
	}
	return c, nil
}

// OpenCheckpoint reads a checkpoint that one of the keys has signed.
func OpenCheckpoint(signed string, keys JWKS) (Checkpoint, error) {
	c, err := ParseCheckpoint(signed)
	if err != nil {
		return c, err
	}
	var verifiers []note.Verifier
	for _, key := range keys.VerifierKeys(c.Origin) {
		if v, err := note.NewVerifier(key); err == nil {
			verifiers = append(verifiers, v)
		}
	}
	opened, err := note.Open([]byte(signed), note.VerifierList(verifiers...))
	if unknown := (*note.UnverifiedNoteError)(nil); errors.As(err, &unknown) {
		return c, fmt.Errorf("the checkpoint is signed by none of the given keys: %w", ErrUnknownKey)
	} else if err != nil {
		return c, fmt.Errorf("the checkpoint's signature: %w", err)
	}
	if !strings.HasPrefix(signed, opened.Text+"\n") || strings.Contains(opened.Text, "\n\n") {
		return c, errors.New("the checkpoint has a blank line in its text")
	}
	return c, nil
}

// VerifierKeys returns the set's Ed25519 keys in the form of c2sp.org/signed-note, for one log.
func (s JWKS) VerifierKeys(origin string) (keys []string) {
	seen := map[string]bool{}
	for _, k := range s.Keys {
		public, err := s.Find(k.KID)
		if err != nil || seen[string(public)] {
			continue
		}
		seen[string(public)] = true
		if key, err := note.NewEd25519VerifierKey(origin, public); err == nil {
			keys = append(keys, key)
		}
	}
	return keys
}

type noteSigner struct {
	note.Verifier
	key ed25519.PrivateKey
}

func (s noteSigner) Sign(text []byte) ([]byte, error) { return ed25519.Sign(s.key, text), nil }

// SignCheckpoint signs a tree. A note has newlines and the input of a JWS has
// none, so one key can sign both.
func (s *Signer) SignCheckpoint(origin string, tree tlog.Tree) (Checkpoint, error) {
	verifier, err := note.NewVerifier(JWKS{Keys: []JWK{s.jwk}}.VerifierKeys(origin)[0])
	if err != nil {
		return Checkpoint{}, fmt.Errorf("%q cannot be the origin of a log: %w", origin, err)
	}
	text := fmt.Sprintf("%s\n%d\n%s\n", origin, tree.N, base64.StdEncoding.EncodeToString(tree.Hash[:]))
	signed, err := note.Sign(&note.Note{Text: text}, noteSigner{verifier, s.key})
	return Checkpoint{Origin: origin, Tree: tree, Note: string(signed)}, err
}

// ErrFork means that two checkpoints of one log cannot both be true.
var ErrFork = errors.New("the log has forked")

// Extends returns nil if the checkpoint keeps every leaf of an older one, and an
// ErrFork if it is proved not to. Hashes reads the newer tree.
func (c Checkpoint) Extends(old Checkpoint, hashes tlog.HashReader) error {
	switch {
	case c.Origin != old.Origin:
		return fmt.Errorf("%w: its origin was %s, and is now %s", ErrFork, old.Origin, c.Origin)
	case c.N < old.N:
		return fmt.Errorf("%w: it has shrunk from %d leaves to %d", ErrFork, old.N, c.N)
	case old.N == 0 || c.Tree == old.Tree:
		return nil
	}
	proof, err := tlog.ProveTree(c.N, old.N, hashes)
	if err == nil && tlog.CheckTree(proof, c.N, c.Hash, old.N, old.Hash) != nil {
		return fmt.Errorf("%w: its first %d leaves are not those that were signed before", ErrFork, old.N)
	}
	return err
}

// LogInfo describes the log, for a client of the C2SP formats.
type LogInfo struct {
	Origin string `json:"origin"`
	Size   int64  `json:"size"`
	// VerifierKeys are the service's keys as signed notes name them, the newest first.
	VerifierKeys []string `json:"verifier_keys"`
	// Successions are the times that a log was given up for a new one, oldest first.
	Successions []Succession `json:"successions"`
}

// Succession is the signed admission that a database lost leaves, and went on under a new origin.
type Succession struct {
	Kind    string    `json:"kind"`
	Service string    `json:"service"`
	At      time.Time `json:"at"`
	Origin  string    `json:"origin"`
	// LastCheckpoint is the last that the old log is known to have published.
	LastCheckpoint string `json:"last_checkpoint"`
	// KeptCheckpoint covers the leaves that the database still had. The new log starts with them.
	KeptCheckpoint string `json:"kept_checkpoint"`
	Signature      string `json:"signature,omitzero"`
}

// ErrLost means that the operator has admitted to losing leaves that a checkpoint covers.
var ErrLost = errors.New("the log has lost leaves")

// Keeps is Extends across successions, whose signatures the caller has checked. It returns an ErrLost
// for a checkpoint past what its successor kept, and an ErrFork if that is not what the successor starts with.
func (c Checkpoint) Keeps(old Checkpoint, successions []Succession, hashes tlog.HashReader) error {
	startsWith := func(other Checkpoint) error {
		other.Origin = c.Origin
		return c.Extends(other, hashes)
	}
	for _, s := range successions {
		last, _ := ParseCheckpoint(s.LastCheckpoint) // One that cannot be read has no origin.
		kept, _ := ParseCheckpoint(s.KeptCheckpoint)
		if old.Origin == c.Origin || (old.Origin != last.Origin && old.Origin != kept.Origin) {
			continue
		}
		if err := startsWith(kept); err != nil {
			return err
		}
		if old.N <= kept.N {
			// A log that began after the backup may rightly differ from it.
			if err := startsWith(old); old.Origin == kept.Origin || !errors.Is(err, ErrFork) {
				return err
			}
		}
		return fmt.Errorf("%w: %s had %d or more, and the operator admits to keeping %d", ErrLost, old.Origin, max(last.N, old.N), kept.N)
	}
	return c.Extends(old, hashes)
}

// SlashStatement is a slash as it was applied, changed or reversed.
type SlashStatement struct {
	// Kind is slash or reversal.
	Kind    string `json:"kind"`
	Service string `json:"service"`
	SlashID string `json:"slash_id"`
	// Subject is a receipt's id, or an engagement's with "/" and the agent.
	Subject   string       `json:"subject"`
	Agent     string       `json:"agent"`
	At        time.Time    `json:"at"`
	Inputs    []SlashInput `json:"inputs"`
	Signature string       `json:"signature,omitzero"`
}

// SettlementStatement is a payment or a waiver of what a ruling left owing.
type SettlementStatement struct {
	Kind      string `json:"kind"`
	Service   string `json:"service"`
	DisputeID string `json:"dispute_id"`
	Subject   string `json:"subject"`
	// Event is its place in the dispute's history, from 0, and Type is paid or waived.
	Event     int       `json:"event"`
	Type      string    `json:"type"`
	At        time.Time `json:"at"`
	AmountUSD Money     `json:"amount_usd"`
	Signature string    `json:"signature,omitzero"`
}
