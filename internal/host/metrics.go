package host

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics is what Prometheus is told of this process alone. docs/operations.md lists it.
type metrics struct {
	host   *Host
	phases *prometheus.HistogramVec
}

func newMetrics(h *Host) *metrics {
	return &metrics{h, prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "throng_tick_seconds", Help: "The time that each phase of a tick takes.", Buckets: prometheus.ExponentialBuckets(50e-6, math.Sqrt2, 30),
	}, []string{"phase"})}
}

func (m *metrics) observe(phase string, took time.Duration) {
	m.phases.WithLabelValues(phase).Observe(took.Seconds())
}

func (m *metrics) handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m, m.phases, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// Describe implements prometheus.Collector. It says nothing, since what there is depends on the role.
func (*metrics) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	var labels prometheus.Labels
	emit := func(sort prometheus.ValueType) func(name, help string, value float64) {
		return func(name, help string, value float64) {
			out <- prometheus.MustNewConstMetric(prometheus.NewDesc("throng_"+name, help, nil, labels), sort, value)
		}
	}
	gauge := emit(prometheus.GaugeValue)
	counter := emit(prometheus.CounterValue)
	const linkHelp = "The most bytes that any one other node has yet to take."
	r := m.host.report(context.Background(), countsOnly)
	for _, w := range r.Workers {
		var sent int
		for _, n := range w.Stats.Sent {
			sent += n
		}
		labels = prometheus.Labels{"node": fmt.Sprint(w.ID)}
		gauge("tick", "The last tick that the worker has run.", float64(w.Tick))
		gauge("entities", "The entities that the worker runs.", float64(w.Stats.Entities))
		gauge("entities_asleep", "Those of them that sleep.", float64(w.Stats.Asleep))
		gauge("entities_paused", "Those of them whose Tick keeps panicking.", float64(w.Stats.PausedCount))
		gauge("ghosts", "The worker's copies of its neighbours' entities.", float64(w.Stats.Ghosts))
		gauge("cells", "The cells that hold any of its entities.", float64(w.CellCount))
		counter("runs_total", "Runs of entities' own logic.", float64(w.Stats.Runs))
		counter("postponed_runs_total", "Runs that were repeated because a query had to wait for ghosts.", float64(w.Stats.Postponed))
		counter("handovers_total", "Entities sent to other workers.", float64(sent))
		gauge("save_lag_seconds", "The age of the worker's last durable checkpoint.", w.SaveLag.Seconds())
		gauge("call_queue_bytes", "Calls that wait for another worker.", float64(w.Stats.CallBytes))
		gauge("link_queue_bytes", linkHelp, float64(w.Waiting))
	}
	if g := r.Gateway; g != nil {
		labels = prometheus.Labels{"node": fmt.Sprint(g.ID)}
		gauge("clients", "The clients that are connected.", float64(g.Stats.Clients))
		gauge("held", "Pairs of a client and an entity that it holds.", float64(g.Stats.Held))
		gauge("thinning", "The level to which updates are thinned because ticks run long.", float64(g.Stats.Thinning))
		counter("sent_bytes_total", "Bytes sent to clients, without the transports' headers.", float64(g.Stats.Bytes))
		counter("sent_packets_total", "Packets sent to clients.", float64(g.Stats.Packets))
		counter("lost_packets_total", "Those of them that were not acknowledged in time.", float64(g.Stats.Lost))
		gauge("client_queue_bytes", "Reliable bytes that clients are not yet known to have.", float64(g.Stats.Queued))
		gauge("link_queue_bytes", linkHelp, float64(g.Waiting))
	}
	labels = nil
	if m.host.cluster != nil {
		counter("link_breaks_total", "Connections to other processes that have failed.", float64(m.host.cluster.port.Breaks.Load()))
	}
	for reason, n := range sum([]report{r}, nil).Faults {
		labels = prometheus.Labels{"reason": reason}
		counter("faults_total", "Refusals, drops and limits reached.", float64(n))
	}
}
