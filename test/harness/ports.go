package harness

import (
	"context"
	"errors"
	"net"
)

// Port is a loopback port that is reserved for a server which has yet to start. Nothing listens on it.
//
// A port that is only found free can be handed out again before its server has bound it. This one stays in
// use by an open connection, so the kernel gives it to nobody else. A server can still listen on it by
// number, since servers set SO_REUSEADDR.
type Port struct {
	// Address is Host and Number together.
	Address, Host, Number string

	dialed, accepted net.Conn
}

// ReservePort reserves a port until Release is called.
func ReservePort() (*Port, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close() //nolint:errcheck // A port that is still listened on fails its server's start.
	port := &Port{Address: listener.Addr().String()}
	if port.Host, port.Number, err = net.SplitHostPort(port.Address); err != nil {
		return nil, err
	}
	if port.dialed, err = new(net.Dialer).DialContext(context.Background(), "tcp", port.Address); err != nil {
		return nil, err
	}
	if port.accepted, err = listener.Accept(); err != nil {
		return nil, errors.Join(err, port.dialed.Close())
	}
	return port, nil
}

// Release lets the kernel hand the port out again.
func (p *Port) Release() error { return errors.Join(p.dialed.Close(), p.accepted.Close()) }

// FreeAddress returns a loopback address that nothing listens on, and reserves it until the test ends.
func FreeAddress(t T) string {
	t.Helper()
	port, err := ReservePort()
	Must(t, err)
	t.Cleanup(func() { Must(t, port.Release()) })
	return port.Address
}
