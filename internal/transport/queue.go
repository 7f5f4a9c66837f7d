package transport

import (
	"bytes"
	"sync"
)

// queueSize is some seconds of packets.
const queueSize = 256

// queue passes packets between two goroutines. When the queue is full it drops the oldest packet, which is the least use.
type queue struct {
	packets chan []byte
	done    chan struct{}
	once    sync.Once
	err     error
}

func newQueue() *queue {
	return &queue{packets: make(chan []byte, queueSize), done: make(chan struct{})}
}

func (q *queue) put(packet []byte) {
	packet = bytes.Clone(packet)
	for {
		select {
		case q.packets <- packet:
			return
		default:
			q.poll()
		}
	}
}

func (q *queue) poll() []byte {
	select {
	case packet := <-q.packets:
		return packet
	default:
		return nil
	}
}

// take returns the next packet or nil. Once the queue has ended and is empty, it returns why the queue ended.
func (q *queue) take() ([]byte, error) {
	var err error
	select {
	case <-q.done:
		err = q.err
	default:
	}
	if packet := q.poll(); packet != nil {
		return packet, nil
	}
	return nil, err
}

func (q *queue) end(err error) {
	q.once.Do(func() {
		q.err = err
		close(q.done)
	})
}

// drain sends each packet, until that fails or the queue has ended and is empty.
func (q *queue) drain(send func([]byte) error) {
	for {
		var packet []byte
		select {
		case packet = <-q.packets:
		case <-q.done:
			packet = q.poll()
		}
		if packet == nil {
			return
		}
		if err := send(packet); err != nil {
			return
		}
	}
}
