package harness

import (
	"errors"
	"net"
	"syscall"
	"testing"
)

// Linux picks among some 7,000 ports, so 400 picks that reserved nothing would all but surely repeat one.
func TestAFreeAddressIsGivenToNobodyElse(t *testing.T) {
	reserved := map[string]bool{}
	for range 400 {
		address := FreeAddress(t)
		if reserved[address] {
			t.Fatalf("%s was given out twice", address)
		}
		reserved[address] = true
	}
	for range 400 {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		Must(t, err)
		Must(t, listener.Close())
		if reserved[listener.Addr().String()] {
			t.Fatalf("%s was given to a listener that asked for any port", listener.Addr())
		}
	}
}

func TestAFreeAddressRefusesClientsExceptWhileAServerListens(t *testing.T) {
	address := FreeAddress(t)
	for range 2 { // The second round is a server that restarts.
		if _, err := new(net.Dialer).DialContext(t.Context(), "tcp", address); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Fatalf("without a server: got %v, want a refusal", err)
		}
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
		Must(t, err)
		client, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		Must(t, err)
		Must(t, errors.Join(client.Close(), listener.Close()))
	}
}
