package admin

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

// Phases is a histogram of the time that each phase of a tick takes. It is safe for concurrent use.
type Phases struct{ histogram *prometheus.HistogramVec }

// NewPhases returns an empty histogram.
func NewPhases() *Phases {
	options := prometheus.HistogramOpts{
		Name:    "throng_tick_seconds",
		Help:    "The time that each phase of a tick takes.",
		Buckets: prometheus.ExponentialBuckets(50e-6, math.Sqrt2, 30),
	}
	return &Phases{histogram: prometheus.NewHistogramVec(options, []string{"phase"})}
}

// Observe counts one run of a phase.
func (p *Phases) Observe(phase string, took time.Duration) {
	p.histogram.WithLabelValues(phase).Observe(took.Seconds())
}

// metrics is what Prometheus is told of this process alone. docs/operations.md lists it.
type metrics struct{ server *Server }

func (s *Server) metricsHandler(phases *Phases) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(&metrics{server: s}, phases.histogram)
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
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
	r := m.server.report(context.Background(), countsOnly)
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
	if m.server.cluster != nil {
		counter("link_breaks_total", "Connections to other processes that have failed.", float64(m.server.cluster.LinkBreaks()))
	}
	for reason, n := range sum([]report{r}, nil).Faults {
		labels = prometheus.Labels{"reason": reason}
		counter("faults_total", "Refusals, drops and limits reached.", float64(n))
	}
}
