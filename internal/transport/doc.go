// Package transport moves Throng's packets over real sockets: the client's end of UDP, both ends of a WebSocket, and the
// server's end of WebTransport. It also has the request to join, and the certificates. It does not look inside a packet.
//
// No call that a tick or a frame makes ever waits on the network. A packet that cannot be queued is dropped, as the network
// might have dropped it.
package transport
