# Workers and gateways, for an etcd and a PostgreSQL that you already run. Set the image, and make the secret first:
#   kubectl create secret generic throng --from-literal=THRONG_SECRET=$(openssl rand -hex 32) \
#     --from-literal=THRONG_TOKEN_KEY=$(openssl rand -hex 32) --from-literal=THRONG_ADMIN_TOKEN=$(openssl rand -hex 16) \
#     --from-literal=THRONG_ETCD=http://etcd:2379 --from-literal=THRONG_STORE=postgres://USER:PASSWORD@postgres:5432/throng
# As it stands, players' tokens are sent in the clear, which suits only a network that you trust. Before strangers play,
# replace the gateways' --allow-cleartext-tokens with --tls-cert and --tls-key, and put an https name in --public.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: throng-worker
spec:
  replicas: 3
  strategy:
    # A new worker is ready before an old one is drained.
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels: { app: throng, role: worker }
  template:
    metadata:
      labels: { app: throng, role: worker }
    spec:
      terminationGracePeriodSeconds: 120
      containers:
        - name: worker
          image: throng
          args: [worker, --link=0.0.0.0:7780, --advertise=$(POD_IP), --admin=0.0.0.0:7778, --log-json]
          envFrom:
            - secretRef: { name: throng }
          env:
            - name: POD_IP
              valueFrom: { fieldRef: { fieldPath: status.podIP } }
          ports:
            - { name: admin, containerPort: 7778 }
            - { name: link, containerPort: 7780 }
          # A CPU limit would throttle it in the middle of a tick.
          resources:
            requests: { cpu: "1", memory: 1Gi }
          livenessProbe:
            httpGet: { path: /healthz, port: admin }
          readinessProbe:
            httpGet: { path: /readyz, port: admin }
            periodSeconds: 2
      # Kubernetes would name a variable THRONG_PORT, which would be taken for a setting.
      enableServiceLinks: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: throng-gateway
spec:
  replicas: 2
  strategy:
    # The host ports allow one gateway on a node.
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  selector:
    matchLabels: { app: throng, role: gateway }
  template:
    metadata:
      labels: { app: throng, role: gateway }
    spec:
      enableServiceLinks: false
      containers:
        - name: gateway
          image: throng
          # Clients connect to the node itself, so --public must be an address of it that they can reach.
          args: [gateway, --link=0.0.0.0:7780, --advertise=$(POD_IP), --admin=0.0.0.0:7778, --log-json,
            --listen=0.0.0.0:7777, --webtransport=0.0.0.0:7779, "--public=http://$(NODE_IP):7777", --allow-cleartext-tokens]
          envFrom:
            - secretRef: { name: throng }
          env:
            - name: POD_IP
              valueFrom: { fieldRef: { fieldPath: status.podIP } }
            - name: NODE_IP
              valueFrom: { fieldRef: { fieldPath: status.hostIP } }
          ports:
            - { name: join, containerPort: 7777, hostPort: 7777 }
            - { name: udp, containerPort: 7777, hostPort: 7777, protocol: UDP }
            - { name: webtransport, containerPort: 7779, hostPort: 7779, protocol: UDP }
            - { name: admin, containerPort: 7778 }
            - { name: link, containerPort: 7780 }
          resources:
            requests: { cpu: "4", memory: 2Gi }
          livenessProbe:
            httpGet: { path: /healthz, port: admin }
          readinessProbe:
            httpGet: { path: /readyz, port: admin }
            periodSeconds: 2
---
# This shares out the page and /join. A client then talks to the gateway that answered.
apiVersion: v1
kind: Service
metadata:
  name: throng
spec:
  type: LoadBalancer
  selector: { app: throng, role: gateway }
  ports:
    - { port: 80, targetPort: join }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: throng
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: throng }
