package service_test

import (
	"context"
	"errors"
	"net"
	"slices"
	"testing"

	"github.com/throng/throng/internal/host/service"
)

func TestCloseEndsTheServicesAndClosesInReverse(t *testing.T) {
	var g service.Group
	var closed []int
	failure := errors.New("the disk is full")
	for i, err := range []error{nil, failure, net.ErrClosed} {
		g.OnClose(func() error {
			closed = append(closed, i)
			return err
		})
	}
	g.Add(func(ctx context.Context) error {
		<-ctx.Done()
		return ctx.Err()
	})
	var ended error
	g.Start(t.Context(), func(err error) { ended = err })

	if err := g.Close(); !errors.Is(err, failure) || errors.Is(err, net.ErrClosed) {
		t.Errorf("Close returned %v", err)
	}
	if !slices.Equal(closed, []int{2, 1, 0}) || !errors.Is(ended, context.Canceled) {
		t.Errorf("it closed %v, and the service ended with %v", closed, ended)
	}
}
