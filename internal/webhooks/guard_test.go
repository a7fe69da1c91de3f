package webhooks

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The resolver and the dialer are fakes: nothing here opens a socket.
func TestOnlyPublicAddressesAreDialled(t *testing.T) {
	for answer, want := range map[string][]string{
		"127.0.0.1 10.1.2.3 172.16.0.1 192.168.0.1 169.254.0.9 100.64.0.1 0.0.0.0 224.0.0.1": nil,
		"::1 :: fe80::1%eth0 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::":            nil,
		"10.0.0.1 203.0.113.7": {"203.0.113.7:443"},
	} {
		var dialled []string
		g := guard{
			resolve: func(context.Context, string, string) (addrs []netip.Addr, err error) {
				for text := range strings.FieldsSeq(answer) {
					addrs = append(addrs, netip.MustParseAddr(text))
				}
				return addrs, nil
			},
			dial: func(_ context.Context, _, address string) (net.Conn, error) {
				dialled = append(dialled, address)
				return nil, errors.New("a fake")
			},
		}
		_, err := newClient(g.dialContext).Get("https://hooks.example.invalid/")
		assert.Equal(t, want, dialled, answer)
		assert.Equal(t, want == nil, errors.Is(err, errPrivate), answer)
	}
}

func TestURLsThatAreRefusedAtOnce(t *testing.T) {
	for _, url := range []string{"ftp://a.test", "a.test", "http://localhost/x", "http://[::1]/", "http://10.0.0.1/", "https://u:p@a.test"} {
		assert.Error(t, checkURL(url, false), url)
	}
	assert.NoError(t, checkURL("https://a.test/hook?x=1", false))
}
