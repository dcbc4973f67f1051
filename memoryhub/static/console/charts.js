// Draws each <canvas data-chart="ID"> from the JSON script with that id: {type, labels, series: [{label, values}]}.
(() => {
  const COLOURS = ["#2f7fdb", "#e08a1e"];
  let charts = [];

  const draw = (canvas) => {
    const { type, labels, series } = JSON.parse(document.getElementById(canvas.dataset.chart).textContent);
    const dark = document.documentElement.dataset.bsTheme === "dark";
    const color = dark ? "#b0b0b0" : "#5c5c5c";
    const datasets = series.map(({ label, values }, index) => ({
      label,
      data: values,
      backgroundColor: COLOURS[index],
      borderColor: COLOURS[index],
      borderWidth: type === "line" ? 2 : 0,
      borderRadius: 3,
      pointRadius: 2,
      spanGaps: true,
    }));
    return new Chart(canvas, {
      type,
      data: { labels, datasets },
      options: {
        animation: false,
        maintainAspectRatio: false,
        interaction: { mode: "index", intersect: false },
        plugins: { legend: { display: series.length > 1, align: "end", labels: { color, boxWidth: 8, boxHeight: 8 } } },
        scales: {
          x: { grid: { display: false }, ticks: { color, maxRotation: 0, maxTicksLimit: 5 } },
          y: {
            beginAtZero: true,
            border: { display: false },
            grid: { color: dark ? "#ffffff18" : "#00000012" },
            ticks: { color, precision: 0, maxTicksLimit: 5 },
          },
        },
      },
    });
  };

  const drawAll = () => {
    for (const chart of charts) chart.destroy();
    charts = [...document.querySelectorAll("canvas[data-chart]")].map(draw);
  };

  drawAll();
  document.addEventListener("themechange", drawAll);
  document.addEventListener("redrawn", drawAll);
})();
