package front

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
)

// publicAddress is where clients reach a gateway that is behind NAT or a proxy.
type publicAddress struct {
	url *url.URL
	udp []netip.AddrPort
}

// ParsePublic reads a gateway's public URL.
func ParsePublic(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || !isWebAddress(u) {
		return nil, errors.New("it must be a URL such as https://eu1.example.com:7777")
	}
	return u, nil
}

func isWebAddress(u *url.URL) bool {
	isHTTP := u.Scheme == "http" || u.Scheme == "https"
	return isHTTP && u.Hostname() != "" && u.User == nil
}

// findPublic looks the host up once, since a connect token has addresses. The UDP port is the URL's, if that has one.
func findPublic(text string, socket *net.UDPConn) (p *publicAddress, err error) {
	if text == "" {
		return nil, nil
	}
	p = &publicAddress{}
	if p.url, err = ParsePublic(text); err != nil {
		return nil, fmt.Errorf("the public address: %w", err)
	}
	port, err := strconv.ParseUint(p.url.Port(), 10, 16)
	if err != nil {
		port = uint64(socket.LocalAddr().(*net.UDPAddr).Port)
	}
	addresses, err := net.DefaultResolver.LookupNetIP(context.Background(), "ip", p.url.Hostname())
	if err != nil {
		return nil, fmt.Errorf("the public address: %w", err)
	}
	for _, a := range addresses[:min(len(addresses), 4)] {
		p.udp = append(p.udp, netip.AddrPortFrom(a.Unmap(), uint16(port)))
	}
	return p, nil
}

// PublicURL returns where any client can join, or nothing if that is not known.
func (f *Front) PublicURL() string {
	if f.public != nil {
		return f.public.url.String()
	}
	if f.listener.Addr().(*net.TCPAddr).IP.IsUnspecified() {
		return ""
	}
	return f.Scheme() + "://" + f.Address()
}
