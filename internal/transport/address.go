package transport

import (
	"net/netip"
	"net/url"
	"strings"
)

// IsLoopback reports whether a host, with or without a port, can only mean this machine.
func IsLoopback(address string) bool {
	host := strings.ToLower((&url.URL{Host: address}).Hostname())
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// Unmapped gives an IPv4 address the one form that tokens have, even if it came through an IPv6 socket.
func Unmapped(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }
