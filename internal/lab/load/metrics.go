package load

import (
	"bufio"
	"context"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// metrics are Prometheus's, by name and labels.
type metrics map[string]float64

const wholeTick = `throng_tick_seconds_bucket{phase="whole",le="`

func scrape(ctx context.Context, admin, path string) (metrics, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+admin+path, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true // or the server would have a goroutine more
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	m := metrics{}
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		line := lines.Text()
		space := strings.LastIndexByte(line, ' ')
		if space > 0 && line[0] != '#' {
			m[line[:space]], _ = strconv.ParseFloat(line[space+1:], 64)
		}
	}
	return m, lines.Err()
}

func (m metrics) sum(name string) (total float64) {
	for key, value := range m {
		if bare, _, _ := strings.Cut(key, "{"); bare == name {
			total += value
		}
	}
	return total
}

// quantile returns the upper edge of the bucket in which a quantile falls.
func (m metrics) quantile(buckets string, q float64) float64 {
	below := map[float64]float64{}
	for key, count := range m {
		if edge, found := strings.CutPrefix(key, buckets); found {
			upTo, _ := strconv.ParseFloat(strings.TrimSuffix(edge, `"}`), 64)
			below[upTo] = count
		}
	}
	var edge float64
	for _, edge = range slices.Sorted(maps.Keys(below)) {
		if below[edge] >= q*below[math.Inf(1)] {
			break
		}
	}
	return edge
}
