# Over docker-compose.yml, gives the learner a GPU of its own.
services:
  learner:
    build: { target: gpu }
    deploy:
      resources:
        reservations:
          devices:
            - {
                driver: nvidia,
                device_ids: ["${LEARNER_GPU:-1}"],
                capabilities: [gpu],
              }
