# Dashboard, API and redirects, in one region. The deploy script beside this file fills in the variables.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: yourl
  annotations:
    # A request that went round the load balancer could forge its address and its country.
    run.googleapis.com/ingress: internal-and-cloud-load-balancing
spec:
  template:
    metadata:
      annotations:
        # Instance-based billing: clicks are published between requests, which takes CPU.
        run.googleapis.com/cpu-throttling: "false"
        # A whole Linux kernel, for the memory-mapped journal.
        run.googleapis.com/execution-environment: gen2
        autoscaling.knative.dev/minScale: "2"
        # Cloud Run refuses a maximum that the region's CPU quota could not hold.
        autoscaling.knative.dev/maxScale: "${MAX_INSTANCES}"
    spec:
      serviceAccountName: yourl-serve@${PROJECT}.iam.gserviceaccount.com
      # The most that Cloud Run allows.
      containerConcurrency: 1000
      # An import or an export lasts as long as its request, which the default ends at five minutes.
      timeoutSeconds: 3600
      containers:
        - image: ${IMAGE}
          args: [serve]
          ports:
            # Over HTTP/1, Cloud Run gives an instance at most 800 requests a second.
            - name: h2c
              containerPort: 8080
          resources:
            limits:
              cpu: "1"
              # Files are in memory, so the journal counts towards this. It has no volume, whose
              # owner could not be chosen: the image gives /data to its user.
              memory: 2Gi
          startupProbe:
            httpGet:
              path: /api/ready
            periodSeconds: 3
            timeoutSeconds: 2
            failureThreshold: 20
          # Not /api/ready: a restart while the store is down would discard the cache and the journal.
          livenessProbe:
            httpGet:
              path: /api/health
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          env:
            - name: YOURL_BASE_URL
              value: https://${DOMAIN}
            - name: YOURL_STORE
              value: bigtable://${PROJECT}/yourl-links
            - name: YOURL_PRIMARY_PROFILE
              value: primary
            - name: YOURL_NEAREST_PROFILE
              value: nearest
            - name: YOURL_QUEUE
              value: pubsub://${PROJECT}/clicks
            - name: YOURL_JOURNAL_SIZE
              value: 256MiB
            # Cloud Run's own proxy, then the address that the load balancer appends.
            - name: YOURL_TRUSTED_PROXIES
              value: 169.254.0.0/16,${BALANCER_IP}/32
            - name: YOURL_COUNTRY_HEADER
              value: X-Client-Country
            - name: YOURL_SIGN_UP
              value: closed
            - name: YOURL_AUTH
              value: firebase://${PROJECT}
            - name: YOURL_FIREBASE_API_KEY
              valueFrom:
                secretKeyRef:
                  name: yourl-firebase-api-key
                  key: latest
            # BEGIN Google sign-in: left out unless GOOGLE_CLIENT_ID is set.
            - name: YOURL_GOOGLE_CLIENT_ID
              value: "${GOOGLE_CLIENT_ID}"
            - name: YOURL_GOOGLE_CLIENT_SECRET
              valueFrom:
                secretKeyRef:
                  name: yourl-google-client-secret
                  key: latest
            # END Google sign-in
